from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from time import sleep
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.moments import end_of, start_of
from waypost.adapters.inbound.cli.options import (
    given_flags,
    json_option,
    opened,
    project_options,
    settings,
)
from waypost.adapters.inbound.cli.output import print_escaped, say, warn

if TYPE_CHECKING:
    from waypost.application.runs.selection import History
    from waypost.domain.core.record import Record

POLL_SECONDS = 0.2


@click.command("log")
@click.argument("run", required=False)
@click.option("--definition", metavar="NAME", help="Only runs of this definition.")
@click.option(
    "--type",
    "types",
    metavar="TYPE",
    multiple=True,
    help="An event type, such as ActionClosed. Repeatable.",
)
@click.option(
    "--since", type=start_of, metavar="TIME", help="Such as 2026-03-31, or 2h for 2 hours ago."
)
@click.option("--until", type=end_of, metavar="TIME", help="Written like --since.")
@click.option("--last", "-n", type=click.IntRange(1), metavar="N", help="Only the latest N events.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing events as they come.")
@click.option("--full", is_flag=True, help="Print notes and the output of checks whole.")
@json_option
@project_options
def command(
    run: str | None,
    definition: str | None,
    types: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    follow: bool,
    full: bool,
    as_json: bool,
) -> None:
    """Print the events of one run, or of all runs."""
    from waypost.adapters.inbound.cli.story import Story
    from waypost.application.runs.selection import History, Selection

    actor = settings().actor if "actor" in given_flags() else None
    selection = Selection(
        run=run, definition=definition, types=types, actor=actor, since=since, until=until
    )
    show = print_lines if as_json else Story(bool(run), full).tell
    workspace = opened().workspace
    history, shown = History(workspace, selection), False
    with suppress(*[KeyboardInterrupt] if follow else []):
        if follow and not workspace.log.max_notification_id():
            wait_for_a_store()
            history, last = History(opened().workspace, selection), None
        for page in pages(history, last, follow):
            show(page)
            shown = shown or bool(page)
    if not (shown or as_json or follow):
        say("No event matches." if workspace.log.max_notification_id() else "No runs yet.")


for option in command.params:
    if isinstance(option, click.Option) and option.name == "actor":
        option.help = "Only this actor's events."


def pages(history: History, last: int | None, follow: bool) -> Iterator[list[Record]]:
    warned: set[str] = set()
    if last:
        yield history.last(last)
    while True:
        if follow or not last:
            yield from history.more()
        warn(
            f"Run {run_id} is damaged at version {version}. `waypost audit` shows more."
            for run_id, version in history.damaged.items()
            if run_id not in warned
        )
        warned.update(history.damaged)
        if not follow:
            return
        sleep(POLL_SECONDS)


def print_lines(records: list[Record]) -> None:
    import msgspec

    from waypost.application.runs.selection import data_of

    keys = ("position", "run_id", "version", "type", "at", "actor", "channel")
    lines = [{key: getattr(r, key) for key in keys} | {"data": data_of(r)} for r in records]
    print_escaped(msgspec.json.Encoder().encode_lines(lines))


def wait_for_a_store() -> None:
    """Block until the store has an event.

    A missing store opens as an empty one, which would never see later events.
    """
    from waypost.adapters.bootstrap import open_app

    while True:
        with open_app(settings(), "cli", create=False) as app:
            if app.workspace.log.max_notification_id():
                return
        sleep(POLL_SECONDS)
