"""The library's PostgreSQL recorder.

Appends take one lock in turn, so positions are in commit order and a reader that follows the log
misses nothing. It is an advisory lock, since the library's EXCLUSIVE lock on the table would wait
for ANALYZE and VACUUM. The first release takes that one, and stays in turn with the others because
it conflicts with the lock that every INSERT holds from before its positions until its commit.

The library's own append is not used. It takes several round trips with the lock held. It also
retries an insert whose commit may have gone through, and then reports the first try's rows as
another writer's, so the caller would decide again and take the step twice.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from operator import attrgetter
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError
from eventsourcing.postgres import PostgresApplicationRecorder
from psycopg.errors import UniqueViolation
from psycopg.rows import scalar_row

from waypost.adapters.outbound.store.event_table import EventTable
from waypost.adapters.outbound.store.postgres import guard
from waypost.adapters.outbound.store.postgres.database import PostgresDatabase
from waypost.adapters.outbound.store.postgres.session import failure, is_disconnection
from waypost.adapters.outbound.store.subscription import PollingSubscription
from waypost.application.eventstore.ports import Conflict, StoredEvent

# A row gets its position only once it has passed the WHERE, and so with the lock held. Dividing by
# zero fails the transaction. NOTIFY wakes the library's own subscriptions.
_APPEND = """
    INSERT INTO stored_events (originator_id, originator_version, topic, state)
    SELECT * FROM unnest(%b::text[], %b::bigint[], %b::text[], %b::bytea[])
    WHERE (
        SELECT 1 / ({seen_is_stored} OR %b = 0)::integer
        FROM pg_advisory_xact_lock(hashtext('waypost'), 'stored_events'::regclass::integer),
            pg_notify('stored_events', '')
    ) = 1
    RETURNING notification_id
"""

_fields = attrgetter("originator_id", "originator_version", "topic", "state")

_IN_DOUBT = (
    "the connection broke while writing, so the call may or may not be recorded; "
    "repeat it with the same request_id, or look at the run first"
)


class PostgresRecorder(EventTable, PostgresApplicationRecorder):  # type: ignore[misc]
    def __init__(self, database: PostgresDatabase) -> None:
        EventTable.__init__(self, database)
        with database.failing_clearly():
            PostgresApplicationRecorder.__init__(self, database.datastore)
        self._database = database
        self._append = _APPEND.format(seen_is_stored=self._seen.is_stored.replace("?", "%b"))

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> Sequence[int]:  # type: ignore[override]
        with self._database.failing_clearly():
            try:
                positions = self._insert(stored_events)
            except PersistenceError as error:
                if not is_disconnection(error):
                    # raises a clearer error if a rewound log is the cause
                    self._seen.require_stored()
                self._database.reconnect_after(error)
                positions = self._insert_again(stored_events)
        self._seen.advance(positions[-1], stored_events[-1].state)
        return positions

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> PollingSubscription:
        return PollingSubscription(self, gt, topics)

    def _sizes(self, where: list[str], parameters: list[object], order: str) -> list[int]:
        """Most polls find nothing, so the same round trip asks whether the log was rewound."""
        listing = (
            f"SELECT coalesce(length(state), 0) FROM stored_events WHERE {' AND '.join(where)}"
        )
        sizes: list[int]
        [(sizes, is_intact)] = self._query(
            f"SELECT ARRAY({listing} ORDER BY {order} LIMIT ?), {self._seen.is_stored}",
            [*parameters, *self._seen.event],
        )
        return sizes if is_intact else self._checked(sizes)

    def _insert(self, rows: Sequence[StoredEvent]) -> Sequence[int]:
        higher = self._higher_format_for(rows)
        try:
            positions = self._commit(rows, higher)
        except IntegrityError as error:
            if _is_version_taken(error.__cause__):
                raise Conflict from error
            raise
        self._format = higher or self._format
        return positions

    def _commit(self, rows: Sequence[StoredEvent], higher_format: int | None) -> list[int]:
        """The statement is a transaction of its own, unless the format has to rise with it."""
        position, head = self._seen.event
        values = (*_columns(rows), position, head, position)
        with (
            self.datastore.get_connection() as connection,
            connection.cursor(row_factory=scalar_row) as cursor,
            connection.transaction() if higher_format else nullcontext(),
        ):
            if higher_format:  # it may lock the table, which every append does before its turn
                cursor.execute(guard.raise_format(higher_format), prepare=False)
            return cursor.execute(self._append, values, prepare=True).fetchall()

    def _insert_again(self, rows: Sequence[StoredEvent]) -> Sequence[int]:
        """The first try may still be under way. Whichever has the later turn meets a conflict."""
        try:
            return self._insert(rows)
        except Conflict:
            if positions := self._positions_of(rows):
                return positions
            raise
        except PersistenceError as error:
            raise failure(self._database.address, error, _IN_DOUBT) from error

    def _positions_of(self, rows: Sequence[StoredEvent]) -> list[int]:
        """Find where exactly these bytes are stored. Each row has its time and hash, so a match is
        ours."""
        run_ids, versions, _, states = _columns(rows)
        try:
            found = self._database.query_once(
                "SELECT notification_id FROM stored_events "
                "JOIN unnest(?::text[], ?::bigint[], ?::bytea[]) WITH ORDINALITY "
                "AS sent (originator_id, originator_version, state, n) "
                "USING (originator_id, originator_version, state) ORDER BY n",
                (run_ids, versions, states),
            )
        except PersistenceError as error:
            raise failure(self._database.address, error, _IN_DOUBT) from error
        return [position for (position,) in found] if len(found) == len(rows) else []


def _columns(rows: Sequence[StoredEvent]) -> list[list[Any]]:
    return [list(column) for column in zip(*map(_fields, rows), strict=True)]


def _is_version_taken(cause: BaseException | None) -> bool:
    """Whether a violation is on the version. It can be on the position, after an incomplete
    restore."""
    return isinstance(cause, UniqueViolation) and cause.diag.constraint_name == "stored_events_pkey"
