"""A decoded event with its position in the log."""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Raw, Struct, field

from waypost.domain.core.events import Event
from waypost.domain.core.vocabulary import Channel

E_co = TypeVar("E_co", bound=Event, covariant=True)


class Recorded(Struct, Generic[E_co], gc=False):
    """A row's decoded JSON, plus its position, run id and version.

    A command's first event carries `call`, the caller's inputs as JSON, and `request_id`.
    """

    hash: str
    at: datetime
    actor: str
    channel: Channel
    event: E_co = field(name="data")
    call: Raw = Raw()
    request_id: str | None = None
    position: int = 0
    run_id: str = ""
    version: int = 0

    @property
    def type(self) -> str:
        return type(self.event).__name__


Record = Recorded[Event]
