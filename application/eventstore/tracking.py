"""The event with which a projection's saved rows end."""

import msgspec
from msgspec import Struct

from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import Recorder


class TrackingPosition(Struct, frozen=True):
    version: int
    position: int
    hash: str
    nonce: str = ""
    """Distinguishes a rebuild from the rows that it replaced, which may end with the same event."""

    @classmethod
    def parse(cls, saved: bytes) -> "TrackingPosition | None":
        try:
            return msgspec.json.decode(saved, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None

    def is_in(self, log: Recorder) -> bool:
        ends = [
            (r.position, r.hash)
            for r in map(codec.decode, log.select_notifications(self.position, 1))
        ]
        return ends == [(self.position, self.hash)] or not self.position
