"""Who is calling."""

from msgspec import Struct

from waypost.domain.core.errors import Refused
from waypost.domain.core.vocabulary import Channel


class Caller(Struct, frozen=True):
    actor: str
    channel: Channel
    own_runs_only: bool = False
    """If true, a call without a run id is never taken to mean another actor's run."""

    read_only: bool = False
    is_remote: bool = False
    """The caller comes through a shared server, so its files are not on this machine."""
    driven: str = ""
    """The run whose driver started this caller. It is `read_only` too."""

    def require_undriven(self) -> None:
        if self.driven:
            raise Refused(
                "Driven agent",
                f"You are doing one step of run {self.driven} for `waypost run`, which moves the "
                "run itself and asks a person at its gates. Do not start, move or answer a run. "
                "Do the step that you were given, and end with your answer.",
            )
