from pathlib import Path

import click

from waypost.domain.core.errors import Refused


@click.command("demo")
@click.option(
    "--keep",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Play in this new folder and leave it there, to try other commands on.",
)
def command(keep: Path | None) -> None:
    """Watch a scripted agent work through the starters, in a temporary project."""
    from tempfile import TemporaryDirectory

    import anyio

    from waypost.adapters.inbound.demo.main import play

    if keep and keep.exists() and any(keep.iterdir()):
        raise Refused("Folder not empty", f"{keep} is not empty. Name a new folder.")
    with TemporaryDirectory(prefix="waypost-demo-", ignore_cleanup_errors=True) as temporary:
        anyio.run(play, (keep or Path(temporary)).resolve())
