from pathlib import Path

import click

from waypost.adapters.inbound.cli.console import console_options, show_console
from waypost.domain.core.errors import Refused


@click.command("demo")
@click.option(
    "--keep",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Run in this new folder and keep it, to try other commands on.",
)
@click.option("--ui", is_flag=True, help="Then open the console on it.")
@console_options
def command(keep: Path | None, ui: bool, port: int | None, no_open: bool) -> None:
    """Watch a scripted agent work through the starters, in a temporary project."""
    from tempfile import TemporaryDirectory

    import anyio

    from waypost.adapters.inbound.demo.main import play
    from waypost.adapters.inbound.demo.stage import Stage

    if keep and keep.exists() and any(keep.iterdir()):
        raise Refused("Folder not empty", f"{keep} is not empty. Name a new folder.")
    with TemporaryDirectory(prefix="waypost-demo-", ignore_cleanup_errors=True) as temporary:
        stage = Stage((keep or Path(temporary, "demo")).resolve())
        anyio.run(play, stage, ui)
        if ui:
            with stage.app("you") as app:
                show_console(app, port, no_open)
