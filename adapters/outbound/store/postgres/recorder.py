"""The library's PostgreSQL recorder.

Appends take one lock in turn, so positions are in commit order and a reader that follows the log
misses nothing. It is an advisory lock, since the library's EXCLUSIVE lock on the table would wait
for ANALYZE and VACUUM. The first release takes that one, and stays in turn with the others because
it conflicts with the lock that every INSERT holds from before its positions until its commit.
"""

from collections.abc import Sequence
from inspect import unwrap
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError
from eventsourcing.postgres import PostgresApplicationRecorder
from msgspec.structs import astuple
from psycopg import Cursor
from psycopg.errors import UniqueViolation

from waypost.adapters.outbound.store.event_table import EventTable
from waypost.adapters.outbound.store.postgres import guard
from waypost.adapters.outbound.store.postgres.database import PostgresDatabase
from waypost.adapters.outbound.store.postgres.session import failure, is_disconnection
from waypost.adapters.outbound.store.subscription import PollingSubscription
from waypost.application.eventstore.ports import Conflict, StoredEvent

# The library retries an insert whose commit may have gone through, and then reports the first
# try's rows as another writer's. The caller would decide again, and take the step twice.
_insert_once = unwrap(PostgresApplicationRecorder.insert_events)

_LOCK = "SELECT pg_advisory_xact_lock(hashtext('waypost'), 'stored_events'::regclass::integer)"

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
        # Dividing by zero fails the transaction, in which no result is read until the end.
        guard_sql = f"SELECT 1 / ({self._seen.is_stored} OR ? = 0)::integer"
        self._require_seen = guard_sql.replace("?", "%s").encode()

    def insert_events(self, stored_events: Sequence[StoredEvent]) -> Sequence[int]:  # type: ignore[override]
        with self._database.failing_clearly():
            try:
                positions = self._insert(stored_events)
            except PersistenceError as error:
                if not is_disconnection(error):
                    self._seen.require_stored()  # which names the cause, if that is it
                self._database.reconnect_after(error)
                positions = self._insert_again(stored_events)
        self._seen.advance(positions[-1], stored_events[-1].state)
        return positions

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> PollingSubscription:
        return PollingSubscription(self, gt, topics)

    def _insert_events(self, curs: Cursor[Any], stored_events: object, **options: Any) -> None:
        """The library calls this first in an append's transaction."""
        if higher := options["higher_format"]:
            # Leaving the block waits for the result. A refusal that came later in the pipeline
            # would be reported as "aborted", without its cause.
            with curs.connection.pipeline():
                curs.execute(_LOCK)  # before the table's, as every append takes them
                curs.execute(guard.raise_format(higher), prepare=False)

    def _lock_table(self, curs: Cursor[Any]) -> None:
        position, head = self._seen.event
        curs.execute(_LOCK, prepare=True)
        curs.execute(self._require_seen, (position, head, position), prepare=True)

    def _insert(self, rows: Sequence[StoredEvent]) -> Sequence[int]:
        higher = self._higher_format_for(rows)
        try:
            positions: Sequence[int] = _insert_once(self, rows, higher_format=higher)
        except IntegrityError as error:
            if _is_version_taken(error.__cause__):
                raise Conflict from error
            raise
        self._format = higher or self._format
        return positions

    def _insert_again(self, rows: Sequence[StoredEvent]) -> Sequence[int]:
        """The log's lock makes this wait for the first try, whose rows then conflict with it."""
        try:
            return self._insert(rows)
        except Conflict:
            if positions := self._positions_of(rows):
                return positions
            raise
        except PersistenceError as error:
            raise failure(self._database.address, error, _IN_DOUBT) from error

    def _positions_of(self, rows: Sequence[StoredEvent]) -> list[int]:
        """Where these very bytes are stored. Each holds its time and hash, so they are ours."""
        run_ids, versions, _, states = map(list, zip(*map(astuple, rows), strict=True))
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


def _is_version_taken(cause: BaseException | None) -> bool:
    """A position can be taken too, after a restore that left out the sequence."""
    return isinstance(cause, UniqueViolation) and cause.diag.constraint_name == "stored_events_pkey"
