"""What `ui` and `demo --ui` share: serving the console, and opening a browser on it."""

from __future__ import annotations

import os
import sys
from threading import Thread
from typing import TYPE_CHECKING

import click

from waypost.adapters.inbound.cli.options import together

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App

console_options = together(
    click.option(
        "--port",
        type=click.IntRange(0, 65_535),
        metavar="PORT",
        help="The console's port. Default: 8770 if it is free. 0 picks a free one.",
    ),
    click.option("--no-open", is_flag=True, help="Do not open a browser."),
)


def show_console(app: App, port: int | None, no_open: bool) -> None:
    import webbrowser

    from waypost.adapters.inbound.console.server import serve_console

    def announce(address: str) -> None:
        click.echo(address)
        click.echo("The address holds a key, so keep it to yourself. Ctrl-C stops.", err=True)
        if not no_open and _has_a_screen():
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve_console(app, port, announce)


def _has_a_screen() -> bool:
    """Whether there is a display. Without one, Python would start a text browser in this
    terminal."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return named or sys.platform in ("darwin", "win32")
