from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import json_option, project_options, settings
from waypost.adapters.inbound.cli.output import near, print_json, say, say_problem
from waypost.application.wording import one_line

if TYPE_CHECKING:
    from waypost.adapters.outbound.formats.scenarios.suite import Suite

MAX_PATH = 1_000


@click.command("test")
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@json_option
@project_options
def command(files: tuple[Path, ...], as_json: bool) -> None:
    """Run a playbook's scenarios, and list the steps that no scenario covers.

    No agent, command or store is used. FILE may be a folder. Default: .waypost/scenarios.
    """
    from waypost.adapters.outbound.formats.naming import Definitions
    from waypost.adapters.outbound.formats.scenarios.suite import Suite

    given = settings()
    if not files and not (given.home / "scenarios").is_dir():
        raise click.UsageError("Name a file of scenarios, or put some in .waypost/scenarios/.")
    definitions = Definitions(given.definitions, given.limits, given.home)
    suite = Suite(definitions, given.limits, given.mode)
    for path in files or [given.home / "scenarios"]:
        suite.play(path.absolute())
    if as_json:
        playbooks = suite.untaken()
        print_json(
            {
                "ok": suite.ok,
                "scenarios": suite.results,
                "untaken": [step for playbook in playbooks for step in playbook.untaken],
                "playbooks": playbooks,
                "problems": suite.problems,
            }
        )
    else:
        show(suite)
    if not suite.ok:
        raise click.exceptions.Exit(1)


def show(suite: Suite) -> None:
    file = None
    for result in suite.results:
        if file != (file := result.file):
            say(str(near(result.file)), "bold")
        say(
            f"  {'ok  ' if result.ok else 'FAIL'}  {one_line(result.name)}",
            None if result.ok else "red",
        )
        for problem in result.problems:
            say_problem(problem, indent=8)
        if result.path and not result.ok:
            say(f"        The path was [{one_line(_path(result.path), MAX_PATH)}].")
    for problem in suite.problems:
        say_problem(problem)
    for playbook in suite.untaken():
        if playbook.untaken:
            steps = one_line(", ".join(playbook.untaken), MAX_PATH)
            say(f"No scenario takes these steps of '{playbook.name}': {steps}.", "yellow")
    failed = sum(not result.ok for result in suite.results)
    broken = len({problem.path for problem in suite.problems if problem.severity == "error"})
    files = f" Files with errors: {broken:,}." if broken else ""
    say(f"Scenarios: {len(suite.results):,}. Failed: {failed:,}.{files}")


def _path(steps: list[str]) -> str:
    """List the steps. One that repeats ten or more times in a row is shown once, with a count."""
    repeats = [(step, len(list(same))) for step, same in groupby(steps)]
    return ", ".join(f"{s} ({n:,} times)" if n > 9 else ", ".join([s] * n) for s, n in repeats)
