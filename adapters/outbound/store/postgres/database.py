"""Finding or creating a project's schema, and running statements in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eventsourcing.persistence import PersistenceError
from eventsourcing.postgres import PostgresApplicationRecorder

from waypost.adapters.outbound.store import schema
from waypost.adapters.outbound.store.database import Parameters, Statements
from waypost.adapters.outbound.store.postgres import guard
from waypost.adapters.outbound.store.postgres.address import (
    Address,
    parse,
    proposed_schema,
    record_schema,
    recorded_schema,
)
from waypost.adapters.outbound.store.postgres.session import (
    Datastore,
    Session,
    failure,
    has_schema,
    is_disconnection,
    schema_exists,
)
from waypost.application.eventstore import formats
from waypost.domain.core.errors import InvalidInput, StoreError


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
        self.address = address
        self.datastore = Datastore(address)
        try:
            if not self._is_ready(self):
                self._create()
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """Run a query, retrying if the connection broke. A write outside a transaction must be
        idempotent."""
        with self.failing_clearly():
            try:
                return self.query_once(sql, parameters)
            except PersistenceError as error:
                self.reconnect_after(error)
                return self.query_once(sql, parameters)

    def repeat(self, sql: str, rows: Sequence[Parameters]) -> None:
        with self.transaction() as statements:
            statements.repeat(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        self.query("SELECT 1")  # finds a broken connection while trying again is still harmless
        with self.failing_clearly(), self.datastore.transaction(commit=True) as cursor:
            yield Session(cursor.connection)

    def scrub(self) -> None:
        """Rewrite the key table's file. A client cannot erase the server's write-ahead log."""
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
        self.datastore.close()

    def query_once(self, sql: str, parameters: Parameters) -> list[Any]:
        with self.datastore.get_connection() as connection:
            return Session(connection).query(sql, parameters)

    def reconnect_after(self, error: PersistenceError) -> None:
        if not is_disconnection(error):
            raise error
        self.datastore.pool.check()  # a restart breaks the idle connections too

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, UnicodeEncodeError) as error:
            raise failure(self.address, error) from error

    def _is_ready(self, sql: Statements) -> bool:
        return schema.is_ready(sql, self._tables(sql), self.where)

    def _tables(self, sql: Statements) -> set[str]:
        listing = "SELECT tablename FROM pg_tables WHERE schemaname = ?"
        return {name for (name,) in sql.query(listing, (self.address.schema,))}

    def _create(self) -> None:
        """Create the schema in one transaction, under a lock that admits one process at a time."""
        name = self.address.schema
        with self.failing_clearly():
            statements = PostgresApplicationRecorder(self.datastore).sql_create_statements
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
            sql.connection.execute(guard.add_triggers(formats.LATEST_FORMAT))
            # The planner's samples would keep a copy of an erased key.
            sql.query("ALTER TABLE waypost_keys ALTER key SET STATISTICS 0")
