"""A store in one schema of a PostgreSQL database, through the eventsourcing library.

Its recorder locks the table for each append, so positions are in commit order and a reader that
follows the log misses nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from inspect import unwrap
from pathlib import Path
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError, StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder

from waypost.adapters.outbound.store import schema
from waypost.adapters.outbound.store.address import (
    Address,
    parse,
    proposed_schema,
    record_schema,
    recorded_schema,
)
from waypost.adapters.outbound.store.database import Parameters, Statements
from waypost.adapters.outbound.store.postgres_session import (
    Datastore,
    Session,
    failure,
    has_schema,
    is_disconnection,
    schema_exists,
)
from waypost.application.ports import Conflict, NewRow
from waypost.domain.core.errors import InvalidInput, StoreError

# The library retries an insert whose commit may have gone through, and then reports the first
# try's rows as another writer's. The caller would decide again, and take the step twice.
_insert_once = unwrap(PostgresApplicationRecorder.insert_events)

_IN_DOUBT = (
    "the connection broke while writing, so the call may or may not be recorded; "
    "repeat it with the same request_id, or look at the run first"
)


def connect(url: str, project: Path, create: bool) -> "PostgresDatabase | None":
    """The project's schema. Without `create`, None if it does not exist."""
    parameters, named = parse(url)
    named = named or recorded_schema(project)
    address = Address(parameters, named or proposed_schema(project))
    exists = schema_exists(address)
    if exists and not (named or recorded_schema(project)):  # a first start may have just written it
        raise InvalidInput(
            "Invalid settings",
            f"The schema {address.schema} is in use, by this project or by another with the same "
            f"folder name. To share its log, add ?schema={address.schema} to the store's URL. "
            "To keep a separate one, give another name there.",
        )
    if not exists and not create:
        return None
    if not exists and not named:
        record_schema(project, address.schema)
    return PostgresDatabase(address)


class PostgresDatabase:
    position = "notification_id"
    state = "coalesce(state, '')"  # an edit by hand can leave NULL in the column

    def __init__(self, address: Address) -> None:
        self.where = str(address)
        self._address = address
        self._datastore = Datastore(address)
        try:
            if not self._is_ready(self):
                self._create()
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """Runs again if the connection broke, so a write outside a transaction is idempotent."""
        with self._failing_clearly():
            try:
                return self._query(sql, parameters)
            except PersistenceError as error:
                self._reconnect_after(error)
                return self._query(sql, parameters)

    def repeat(self, sql: str, rows: Sequence[Parameters]) -> None:
        with self.transaction() as statements:
            statements.repeat(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        self.query("SELECT 1")  # finds a broken connection while trying again is still harmless
        with self._failing_clearly(), self._datastore.transaction(commit=True) as cursor:
            yield Session(cursor.connection)

    def append(self, rows: Sequence[NewRow]) -> Sequence[int]:
        with self._failing_clearly():
            try:
                return self._insert(rows)
            except PersistenceError as error:
                self._reconnect_after(error)
                return self._insert_again(rows)

    def scrub(self) -> None:
        """Rewrites the table's file. The server's write-ahead log is out of a client's reach."""
        [(now,)] = self.query("SELECT txid_current() & 4294967295")
        self.query("VACUUM FULL waypost_keys")
        # The new file also gets the deleted rows that an open transaction could still see.
        [(kept,)] = self.query(
            f"SELECT age(relfrozenxid) > age('{now}'::xid) FROM pg_class "
            "WHERE oid = 'waypost_keys'::regclass"
        )
        if kept:
            raise StoreError(
                "Store is busy",
                f"{self.where} is in use, so deleted data may remain in a table's file. "
                "Run the command again once older transactions have ended.",
            )

    def close(self) -> None:
        self._datastore.close()

    @cached_property
    def _recorder(self) -> PostgresApplicationRecorder:
        return PostgresApplicationRecorder(self._datastore)

    def _query(self, sql: str, parameters: Parameters) -> list[Any]:
        with self._datastore.get_connection() as connection:
            return Session(connection).query(sql, parameters)

    def _insert(self, rows: Sequence[NewRow]) -> Sequence[int]:
        try:
            return _insert_once(self._recorder, [StoredEvent(*row) for row in rows]) or []
        except IntegrityError as error:
            raise Conflict from error

    def _insert_again(self, rows: Sequence[NewRow]) -> Sequence[int]:
        """The table's lock makes this wait for the first try, whose rows then conflict with it."""
        try:
            return self._insert(rows)
        except Conflict:
            if positions := self._positions_of(rows):
                return positions
            raise
        except PersistenceError as error:
            raise failure(self._address, error, _IN_DOUBT) from error

    def _positions_of(self, rows: Sequence[NewRow]) -> list[int]:
        """Where these very bytes are stored. Each holds its time and hash, so they are ours."""
        run_ids, versions, _, states = map(list, zip(*rows, strict=True))
        try:
            found = self._query(
                "SELECT notification_id FROM stored_events "
                "JOIN unnest(?::text[], ?::bigint[], ?::bytea[]) WITH ORDINALITY "
                "AS sent (originator_id, originator_version, state, n) "
                "USING (originator_id, originator_version, state) ORDER BY n",
                (run_ids, versions, states),
            )
        except PersistenceError as error:
            raise failure(self._address, error, _IN_DOUBT) from error
        return [position for (position,) in found] if len(found) == len(rows) else []

    def _reconnect_after(self, error: PersistenceError) -> None:
        if not is_disconnection(error):
            raise error
        self._datastore.pool.check()  # a restart breaks the idle connections too

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, UnicodeEncodeError) as error:
            raise failure(self._address, error) from error

    def _is_ready(self, sql: Statements) -> bool:
        return schema.is_ready(sql, self._tables(sql), self.where)

    def _tables(self, sql: Statements) -> set[str]:
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = ?"
        return {name for (name,) in sql.query(listing, (self._address.schema,))}

    def _create(self) -> None:
        """All or nothing, and one process at a time."""
        name = self._address.schema
        with self._failing_clearly():
            statements = PostgresApplicationRecorder(self._datastore).sql_create_statements
        with self.transaction() as sql:
            sql.query("SELECT pg_advisory_xact_lock(hashtext(?))", (f"waypost {name}",))
            if self._is_ready(sql):
                return
            if not has_schema(sql, name):  # IF NOT EXISTS would need the right to create one
                sql.query(f'CREATE SCHEMA "{name}"')
            if "stored_events" not in self._tables(sql):
                for statement in statements:
                    sql.connection.execute(statement)
            # Completing a run id walks the index, which must sort as bytes do in any locale.
            sql.query('ALTER TABLE stored_events ALTER originator_id TYPE text COLLATE "C"')
            schema.create(sql, "BYTEA")
            # The planner's samples would keep a copy of an erased key.
            sql.query("ALTER TABLE waypost_keys ALTER key SET STATISTICS 0")
