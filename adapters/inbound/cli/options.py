"""The flags that commands share, and the project that they open."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from datetime import timedelta
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from waypost.adapters.inbound.cli.output import warn

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App
    from waypost.adapters.settings import Settings
    from waypost.domain.core.vocabulary import Channel

F = TypeVar("F", bound=Callable[..., Any])

_PATH = click.Path(readable=False)
"""This makes the shell complete file names. The settings validate the value."""


def setting(*names: str, **attributes: Any) -> Callable[[F], F]:
    """A flag that goes to `settings()` under its own name, and not to the command's function."""

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        context.meta.setdefault("flags", {})[parameter.name] = value

    return click.option(*names, expose_value=False, callback=keep, **attributes)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda function: reduce(lambda inner, wrap: wrap(inner), reversed(decorators), function)


project_options = together(
    setting(
        "--project",
        metavar="DIR",
        type=_PATH,
        help="Default: the nearest folder upward with .waypost/.",
    ),
    setting("--store", metavar="PATH|URL", type=_PATH, help="A SQLite file or postgresql://…"),
    setting(
        "--definitions",
        metavar="PATH",
        type=_PATH,
        multiple=True,
        help="A file or folder. Repeatable.",
    ),
    setting(
        "--mode",
        type=click.Choice(["enforce", "advise", "observe"], case_sensitive=False),
        help="What happens when an agent departs from a definition.",
    ),
    setting("--actor", metavar="NAME", help="Who is recorded as acting. Default: the login name."),
)

handler_options = together(
    setting("--handlers", metavar="MODULE", multiple=True, help="Python for dialogue actions.")
)

bridge_options = together(
    setting(
        "--bridge", metavar="DIR", type=_PATH, help="The folder shared with a routine's program."
    ),
    setting("--bridge-command-file", metavar="NAME", help="Default: manny_command.txt."),
    setting("--bridge-response-file", metavar="NAME", help="Default: manny_response.json."),
    setting("--bridge-state-file", metavar="NAME", help="Default: manny_state.json."),
    setting("--bridge-request-ids", is_flag=True, help="Add --rid=… to each command."),
)

serving_options = together(
    setting("--allow-verify", is_flag=True, help="Run the `verify` commands of definitions."),
    setting("--elicit-approvals", is_flag=True, help="Ask for approvals in the client's dialog."),
    setting("--expand-bot-tools", is_flag=True, help="List a tool for every action of a bot."),
    handler_options,
    bridge_options,
)


def json_option(function: F) -> F:
    def keep(context: click.Context, _: click.Parameter, value: bool) -> bool:
        context.meta["json"] = value
        return value

    return click.option("--json", "as_json", is_flag=True, callback=keep, help="Print JSON.")(
        function
    )


def given_flags() -> dict[str, object]:
    flags: dict[str, object] = click.get_current_context().meta.get("flags", {})
    return {name: value for name, value in flags.items() if value}


def settings() -> Settings:
    from waypost.adapters.settings import load_settings

    return load_settings(**given_flags())


def opened(
    create: bool = False,
    channel: Channel = "cli",
    needs_definitions: bool = False,
    light: bool = False,
) -> App:
    """Open the project until the command ends. A command that only reads creates no store.

    Nor does one that `needs_definitions`, if there is no project and nothing names one. `light` is
    as for a `Project`.
    """
    from msgspec.structs import replace

    from waypost.adapters.bootstrap import open_app

    given = settings()
    named = "project" in given_flags() or os.environ.get("WAYPOST_PROJECT")
    if create and given.starts_a_project and not named:
        absent = f"There is no project in {given.project} or above it"
        has_work = given.bridge or given.definitions != (str(given.home / "definitions"),)
        if needs_definitions and not has_work:
            warn([f"{absent}. Run `waypost init` or give --project, and try again."])
            given, create = replace(given, definitions=()), False
        else:
            warn([f"{absent}, so one is started there."])
    return click.get_current_context().with_resource(open_app(given, channel, create, light))


def notify_meanwhile(app: App) -> None:
    """Send notices until the command ends, as a server does."""
    if app.settings.notify:
        from waypost.adapters.inbound.ticking import notifying

        click.get_current_context().with_resource(notifying(app))


def for_a_person(function: F) -> F:
    """Refuse an agent that the driver started, before anything is opened or shown."""

    @wraps(function)
    def guarded(**arguments: object) -> object:
        from waypost.adapters.outbound.processes import mark
        from waypost.application.caller import Caller

        Caller("", "cli", driven=mark.own()).require_undriven()
        return function(**arguments)

    return cast(F, guarded)


def span(text: str) -> timedelta:
    """A length of time such as 90s, 30m, 12h, 14d or 2w. For use as a click type."""
    units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([smhdw])", text.strip().lower())
    if not found:
        raise ValueError(f"'{text}' is no length of time. Write it as 30m, 12h, 14d or 2w.")
    return timedelta(**{units[found[2]]: float(found[1])})
