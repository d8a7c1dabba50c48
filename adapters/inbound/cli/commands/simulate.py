from contextlib import suppress
from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import setting, settings
from waypost.adapters.inbound.cli.output import say
from waypost.application.wording import harmless
from waypost.domain.core.errors import InvalidInput

_MILLISECONDS = click.IntRange(0, 3_600_000)


@click.command("simulate")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--delay-ms", type=_MILLISECONDS, default=0, help="How long each command takes.")
@click.option("--poll-ms", type=_MILLISECONDS, default=5, help="Look for a command this often.")
@click.option("--silent", is_flag=True, help="Obey commands and never reply.")
@click.option("--torn", is_flag=True, help="Leave each reply half written for a moment.")
@click.option("--old", is_flag=True, help="Use no request ids, and write ISO timestamps.")
@setting("--bridge-command-file", metavar="NAME", help="Must match waypost's setting.")
@setting("--bridge-response-file", metavar="NAME", help="Must match waypost's setting.")
@setting("--bridge-state-file", metavar="NAME", help="Must match waypost's setting.")
def command(folder: Path, delay_ms: int, poll_ms: int, silent: bool, torn: bool, old: bool) -> None:
    """Start a small simulated game for routines to run against.

    It serves DIR until it is interrupted, and prints each command that it receives.
    """
    from filelock import FileLock, Timeout

    from waypost.adapters.outbound.bridge.mailbox import Mailbox
    from waypost.adapters.outbound.simulation.program import Manner, Simulation

    box = Mailbox.of(folder, settings())
    manner = Manner(poll_ms=poll_ms, delay_ms=delay_ms, silent=silent, torn=torn, old=old)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(box.beside("simulation"), blocking=False), suppress(KeyboardInterrupt):
            simulation = Simulation(box, manner, say)
            ready = f"The simulation is running. Use --bridge {folder}. Ctrl-C stops it."
            click.echo(harmless(ready), err=True)
            simulation.run()
    except Timeout as error:
        raise InvalidInput("In use", f"A simulation is already running in {folder}.") from error
    except OSError as error:
        raise InvalidInput("Unusable folder", f"{folder}: {error.strerror}.") from error
