from __future__ import annotations

from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import given_flags, json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say, say_error, warn
from waypost.application.wording import one_line

if TYPE_CHECKING:
    from waypost.application.analytics.diff import Change, Diff

MAX_PLACES = 20
MAX_RUNS = 5


@click.command("diff")
@click.argument("definition", required=False)
@json_option
@project_options
def command(definition: str | None, as_json: bool) -> None:
    """Show which past runs would have gone differently under an edited definition.

    Nothing is executed. With --mode, the runs are compared as if they had used that mode.
    """
    from msgspec.structs import asdict

    from waypost.application.analytics.diff import diff

    app = opened()
    mode = app.settings.mode if "mode" in given_flags() else None
    with progress("Comparing", 1) as advance:
        found = diff(app.workspace, definition, mode, advance)
    changed = [describe(change) for change in found.changed]
    warn(left_out(found))
    if not app.workspace.log.max_notification_id():
        warn(["The store is empty or does not exist. Check --project and --store."])
    for error in found.errors:
        say_error(error)
    if as_json:
        print_json(asdict(found) | {"changed": changed})
    else:
        show(changed)
        say(f"Runs compared: {found.runs:,}. Would have gone differently: {len(changed):,}.")
    if changed or found.errors:
        raise click.exceptions.Exit(1)


def describe(change: Change) -> dict[str, object]:
    from waypost.adapters.outbound.narration.phrases import phrase
    from waypost.domain.core.events import Verdict

    fork = change.fork
    judged = isinstance(fork.recorded or fork.decided, Verdict)
    nothing = "The move counts as neither followed nor ignored" if judged else "Nothing more"
    before, after = (phrase(e) if e else nothing for e in (fork.recorded, fork.decided))
    return {
        "run_id": change.run_id,
        "definition": change.definition,
        "task": change.task,
        "version": fork.version,
        "step": fork.step,
        "before": before,
        "after": after,
    }


def show(changed: list[dict[str, object]]) -> None:
    """Print the changed runs grouped by the step where they diverge, largest group first."""
    places: dict[tuple[object, object], list[dict[str, object]]] = {}
    for change in changed:
        places.setdefault((change["definition"], change["step"]), []).append(change)
    for (definition, step), same in sorted(places.items(), key=lambda p: -len(p[1]))[:MAX_PLACES]:
        count = f"{len(same):,} runs depart" if len(same) > 1 else "1 run departs"
        say(f"{definition}: {count} at {f'{step!r}' if step else 'the start or the end'}", "bold")
        told = None
        for change in same[:MAX_RUNS]:
            if told != (told := (change["before"], change["after"])):
                say(f"  - {change['before']}", "red")
                say(f"  + {change['after']}", "green")
            run = f"{str(change['run_id'])[:8]}, version {change['version']}"
            say(f"    {run}  {one_line(str(change['task']), 60)}".rstrip(), "dim")
        if len(same) > MAX_RUNS:
            say(f"    {len(same) - MAX_RUNS:,} more are in --json.", "dim")
        say()
    if len(places) > MAX_PLACES:
        say(f"{len(places) - MAX_PLACES:,} more places are in --json.", "dim")


def left_out(found: Diff) -> list[str]:
    counts = {"Erased runs": found.erased, "Damaged runs": found.damaged}
    counts |= {
        f"Runs of '{name}', which no file defines,": n for name, n in found.undefined.items()
    }
    return [f"{which} were not compared: {count:,}." for which, count in counts.items() if count]
