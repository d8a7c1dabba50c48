"""Printing. Users' text is never read as markup, and cannot send codes to the terminal."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from waypost.application.wording import CONTROLS, UNKNOWN, harmless

if TYPE_CHECKING:
    from rich.console import Console

    from waypost.application.ports import Problem

_PIPE_WIDTH = 200

ODD = re.compile(rf"{CONTROLS.pattern}|[\u2028\u2029]")
"""Characters that a terminal acts on, or that some readers treat as the end of a line."""


def print_json(document: object) -> None:
    import msgspec

    print_escaped(msgspec.json.encode(document) + b"\n")


def print_escaped(document: bytes) -> None:
    r"""Print JSON or YAML with control characters escaped, as in `\u202e`.

    In YAML, any text that has one must be in double quotes.
    """
    if not document.isascii() or b"\x7f" in document:
        document = ODD.sub(lambda found: f"\\u{ord(found[0]):04x}", document.decode()).encode()
    click.echo(document, nl=False)


def say(text: str = "", style: str | None = None) -> None:
    """`style` is a colour, or "bold" or "dim"."""
    colour = None if style in (None, "bold", "dim") else style
    click.secho(harmless(text), fg=colour, bold=style == "bold" or None, dim=style == "dim" or None)


def say_error(message: str) -> None:
    click.secho(f"error: {harmless(message)}", fg="red", err=True)


def say_problem(problem: Problem, indent: int = 0) -> None:
    line = f"{near(problem.path)}:{problem.line}: {problem.severity}: {problem.message}"
    say(" " * indent + line, "red" if problem.severity == "error" else "yellow")


def near(path: str) -> Path:
    here = Path.cwd()
    return Path(path).relative_to(here) if Path(path).is_relative_to(here) else Path(path)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.secho(f"warning: {harmless(message)}", fg="yellow", err=True)


def console(stderr: bool = False) -> Console:
    from rich.console import Console

    wide = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=wide)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. A heading that starts with ">" aligns right. Empty columns are left out."""
    from waypost.adapters.inbound.cli.tables import lay_out

    cells = [
        [UNKNOWN if cell in (None, "") else harmless(str(cell)) for cell in row] for row in rows
    ]
    used = [n for n in range(len(headings)) if any(row[n] != UNKNOWN for row in cells)]
    if not used:
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    lines = lay_out([headings[n] for n in used], [[row[n] for n in used] for row in cells], width)
    click.echo("\n".join(lines))


@contextmanager
def progress(what: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that sets the amount done. Nothing is shown unless stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(harmless(what)), total=total)
        yield lambda done: bar.update(task, completed=done)


def local(at: datetime) -> str:
    return at.astimezone().strftime("%Y-%m-%d %H:%M:%S")
