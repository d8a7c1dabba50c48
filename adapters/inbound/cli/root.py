"""The `waypost` command: it finds its subcommands, and turns refusals into exit codes."""

import io
import pkgutil
import re
import sys
from importlib import import_module
from itertools import pairwise

import click

from waypost.adapters.inbound.cli import commands
from waypost.adapters.inbound.cli.output import print_json, say_error
from waypost.domain.core.errors import WaypostError

WRONG_USE = ("Invalid settings", "No such project", "Unexpanded variable")
_DATABASE_URL = re.compile(r"postgres(ql)?:(/\S*|/.*@.*|\S*@\S*)")
"""Mistyped ones too, but not a step such as `postgres:failed`."""


def _name(module: str) -> str:
    return module.rstrip("_").replace("_", "-")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_name(module.name) for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if _name(module.name) == cmd_name:
                command: click.Command = import_module(f"{commands.__name__}.{module.name}").command
                # Left to itself, click cuts the line short in the list of commands.
                command.short_help = command.get_short_help_str(limit=200)
                return command
        return None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            ctx.fail(f"No such option '{error.option_name}' here. Flags go after the command.")

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """click suggests only among commands that are loaded."""
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = " or ".join(f"'{name}'" for name in get_close_matches(args[0], names))
            ctx.fail(f"No such command '{args[0]}'." + (near and f" Did you mean {near}?"))
        for before, word in pairwise(args):  # a command would quote it, password and all
            if before != "--store" and _DATABASE_URL.fullmatch(word):
                ctx.fail("A database's URL goes after --store.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except WaypostError as error:
            if ctx.meta.get("json"):
                print_json(
                    {
                        "status": "error",
                        "error": error.error,
                        **error.details,
                        "message": error.message,
                    }
                )
            say_error(error.message)
            ctx.exit(2 if error.error in WRONG_USE else 1)
        except OSError as error:
            if isinstance(error, BrokenPipeError):  # click ends quietly, as after `| head`
                raise
            say_error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
            ctx.exit(1)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="waypost")
def waypost() -> None:
    """Keep an agent on a process, and keep the record.

    New here? Try `waypost demo`, then `waypost init` in your project.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a character of a user's text
        sys.stdout.reconfigure(errors="backslashreplace")
