from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, project_options, settings
from waypost.adapters.inbound.cli.output import near, print_json, say, say_problem, table


@click.command("check")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@json_option
@project_options
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Read definitions and report what is wrong with them."""
    from waypost.adapters.outbound.formats.library import FileLibrary
    from waypost.adapters.outbound.formats.walking import SUFFIXES
    from waypost.application.ports import Problem

    given = settings()
    named = [str(path.resolve()) for path in paths]
    survey = FileLibrary(named or given.definitions, given.limits, given.home, keep=False).survey()
    definitions = [
        {
            "kind": found.definition.kind,
            "name": name,
            "path": found.path,
            "stages": found.definition.outline.stage_count,
            "steps": len(found.definition.outline.stages),
        }
        for name, found in survey.found.items()
    ]
    problems = sorted(survey.problems, key=lambda problem: (problem.path, problem.line))
    if not definitions and not problems:
        where = (named or given.definitions)[0]
        problems.append(Problem("warning", where, 1, "No definition was found here."))
    errors = sum(problem.severity == "error" for problem in problems)
    if as_json:
        print_json({"definitions": definitions, "problems": problems})
    else:
        if definitions:
            rows = [
                (d["name"], d["kind"], d["stages"], d["steps"], near(str(d["path"])))
                for d in definitions
            ]
            table(["Name", "Kind", ">Stages", ">Steps", "Path"], rows)
        for problem in problems:
            say_problem(problem)
        read = {each.path for each in survey.found.values()} | {each.path for each in problems}
        own = given.home / "definitions"
        for path in sorted(own.glob("[!.]*")) if str(own) in (named or given.definitions) else ():
            if path.suffix.lower() in SUFFIXES and path.is_file() and str(path) not in read:
                shown = near(str(path))
                say(f"{shown} was passed over. `waypost check {shown}` says why.", "dim")
        warnings = len(problems) - errors
        say(f"Definitions: {len(definitions)}. Errors: {errors}. Warnings: {warnings}.")
    if errors:
        raise click.exceptions.Exit(1)
