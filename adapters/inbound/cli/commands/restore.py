from contextlib import closing
from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import for_a_person, json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, progress, say
from waypost.adapters.inbound.cli.problems import show_problems


@click.command("restore")
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@json_option
@project_options
@for_a_person
def command(files: tuple[Path, ...], as_json: bool) -> None:
    """Add the runs that the store lacks from one or more backups."""
    from msgspec.structs import asdict

    from waypost.adapters.outbound.store.backups import open_backup, restore_backups

    keep_open = click.get_current_context().with_resource
    backups = [keep_open(closing(open_backup(file))) for file in files]
    with progress("Restoring", 1) as advance:
        results = restore_backups(opened(create=True), backups, advance)
    named = list(zip(map(click.format_filename, files), results, strict=True))
    problems = [
        {"file": file, **asdict(problem)} for file, each in named for problem in each.problems
    ]
    if as_json:
        counts = ("runs", "extended", "events")
        totals = {count: sum(getattr(each, count) for each in results) for count in counts}
        print_json({**totals, "problems": problems})
    else:
        for file, each in named:
            added = f"New runs: {each.runs:,}. Extended: {each.extended:,}. Events: {each.events:,}"
            say(f"{file}: {added if each.events else 'Nothing to add'}.")
            show_problems(each.problems)
    if problems:
        raise click.exceptions.Exit(1)
