"""The latest event that this process has seen, which the log must still hold.

Runs and projections are kept in memory. If the store is restored to an earlier state under them,
an append would follow events that are gone, and its run could never be read again.
"""

from waypost.adapters.outbound.store.database import Database, store_changed

HEAD_BYTES = 73
"""An event's first bytes, which hold its hash."""


class LastSeen:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.event: tuple[int, bytes] = (0, b"")
        """Its position and first bytes, which are the parameters of `is_stored`."""
        self.is_stored = (
            f"EXISTS (SELECT 1 FROM stored_events WHERE {database.position} = ? "
            f"AND substr({database.state}, 1, {HEAD_BYTES}) = ?)"
        )
        """A condition in SQL, for an append to test in its own transaction."""

    def advance(self, position: int, state: bytes) -> None:
        if position > self.event[0]:
            self.event = position, state[:HEAD_BYTES]

    def require_stored(self) -> None:
        event = self.event
        if event[0] and not self._database.query(f"SELECT {self.is_stored}", event)[0][0]:
            fault = f"the event at position {event[0]:,} is gone or has changed"
            raise store_changed(self._database.where, fault)
