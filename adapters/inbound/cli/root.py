"""The `waypost` command: it finds its subcommands, and turns refusals into exit codes."""

import io
import re
import sys
from importlib import import_module
from itertools import pairwise
from keyword import iskeyword

import click

from waypost.adapters.inbound.cli import commands
from waypost.adapters.inbound.cli.groups import COMMANDS, GROUPS
from waypost.adapters.inbound.cli.output import print_json, say_error
from waypost.domain.core.errors import WaypostError

WRONG_USE = ("Invalid settings", "No such project", "Unexpanded variable")
_DATABASE_URL = re.compile(r"postgres(ql)?:(/\S*|/.*@.*|\S*@\S*)")
"""Matches mistyped URLs too, but not a step such as `postgres:failed`."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = cmd_name.replace("-", "_") + ("_" if iskeyword(cmd_name) else "")
        command: click.Command = import_module(f"{commands.__name__}.{module}").command
        command.short_help = COMMANDS[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, group in GROUPS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), line) for name, line in group.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            ctx.fail(f"No such option '{error.option_name}' here. Flags go after the command.")

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Suggest a close name for an unknown command. click knows only the commands already
        loaded."""
        names = self.list_commands(ctx)
        if args[0] not in names and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = " or ".join(f"'{name}'" for name in get_close_matches(args[0], names))
            ctx.fail(f"No such command '{args[0]}'." + (near and f" Did you mean {near}?"))
        # a command's error would quote the URL, with its password
        for before, word in pairwise(args):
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
    # the console's encoding may lack a character in a user's text
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
