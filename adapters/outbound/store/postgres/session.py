"""Connections to PostgreSQL, and SQL on them in the dialect that the tables are written in."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import psycopg
from eventsourcing.postgres import PostgresDatastore
from psycopg.rows import dict_row, tuple_row
from psycopg_pool import PoolTimeout

from waypost.adapters.outbound.store.database import LOCK_SECONDS, Parameters
from waypost.adapters.outbound.store.postgres.address import Address
from waypost.application.eventstore import formats
from waypost.domain.core.errors import StoreError

CONNECT_SECONDS = 5
MAX_CONNECTIONS = 8

FROZEN_SECONDS = 30
"""A writer that stops mid-commit is cut off, or it would keep the log's lock from everyone."""

_DEFAULTS = {
    "application_name": "waypost",
    "connect_timeout": str(CONNECT_SECONDS),
    # Without these, a server that vanishes from the network holds a call for many minutes.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}

_SESSION = f"""
    SELECT set_config('search_path', %s, false),
        set_config('waypost.format', %s, false),
        set_config('lock_timeout', '{LOCK_SECONDS}s', false),
        set_config('default_transaction_isolation', 'read committed', false),
        CASE current_setting('synchronous_commit')
            WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END
"""

_ADVICE = {
    "25006": "it is read-only; connect to the primary server",
    "42501": "ask its owner for the privilege",
    "53100": "the disk is full; free some space and try again",
    "55P03": f"another program has kept it locked for {LOCK_SECONDS} seconds; try again",
}


class Datastore(PostgresDatastore):
    """The library's pool, extended to take all of libpq's parameters and not just five."""

    def __init__(self, address: Address) -> None:
        super().__init__(
            "", "", "", "", "",
            schema=address.schema,
            originator_id_type="text",
            connect_timeout=CONNECT_SECONDS,
            max_overflow=MAX_CONNECTIONS - 1,
            lock_timeout=LOCK_SECONDS,
            idle_in_transaction_session_timeout=FROZEN_SECONDS,
        )  # fmt: skip
        self.pool.kwargs = _parameters(address) | {"row_factory": dict_row}
        # The pool doubles its wait between tries, and would sleep through the server's return.
        self.pool.reconnect_timeout = CONNECT_SECONDS - 2

    def register_type_adapters(self) -> None:
        """Quote the schema here. The library leaves it unquoted, which fails for `default`."""
        bare = self.schema
        self.schema = f'"{bare}"'
        try:
            super().register_type_adapters()
        finally:
            self.schema = bare

    def after_connect_func(self) -> Callable[[psycopg.Connection[Any]], None]:
        stock, schema = super().after_connect_func(), self.schema

        def prepare(connection: psycopg.Connection[Any]) -> None:
            stock(connection)
            connection.execute(_SESSION, (schema, str(formats.LATEST_FORMAT)))

        return prepare


class Session:
    """Statements on one connection."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.connection.cursor(row_factory=tuple_row, binary=True) as cursor:
            cursor.execute(_dialect(sql), _escaped(parameters))
            return [] if cursor.rownumber is None else list(map(_unescaped, cursor.fetchall()))

    def repeat(self, sql: str, rows: Sequence[Parameters]) -> None:
        with self.connection.cursor() as cursor:
            cursor.executemany(_dialect(sql), map(_escaped, rows))


def schema_exists(address: Address) -> bool:
    """Check outside the pool, which would report a failed first connection only as a timeout."""
    try:
        with psycopg.connect(**_parameters(address)) as connection:
            return has_schema(Session(connection), address.schema)
    except psycopg.Error as error:
        raise failure(address, error) from error


def has_schema(sql: Session, schema: str) -> bool:
    return bool(sql.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", (schema,)))


def is_disconnection(error: Exception) -> bool:
    """Whether a connection broke in use, so that its last statement may or may not have run."""
    cause = error.__cause__
    is_intact = isinstance(cause, PoolTimeout | psycopg.errors.PipelineAborted)
    if is_intact or not isinstance(cause, psycopg.OperationalError):
        return False
    return (cause.sqlstate or "08").startswith(("08", "57P"))


def failure(address: Address, error: BaseException, advice: str = "") -> StoreError:
    cause = error if isinstance(error, psycopg.Error) else error.__cause__ or error
    if isinstance(cause, PoolTimeout):
        what = f"no connection within {CONNECT_SECONDS} seconds"
        advice = advice or "check that the server is up, and try again"
    else:
        what = str(cause).partition("\n")[0]  # later lines may quote a row
        advice = advice or _ADVICE.get(getattr(cause, "sqlstate", ""), "")
    return StoreError(
        "Store unavailable", f"{address} cannot be used ({what}){advice and ': '}{advice}."
    )


def _parameters(address: Address) -> dict[str, Any]:
    return _DEFAULTS | address.parameters | {"client_encoding": "utf8"}


@lru_cache(maxsize=256)
def _dialect(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def _escaped(values: Parameters) -> list[object]:
    """Escape NUL, which a name may contain and PostgreSQL's text may not. Prefixes and order are
    kept."""
    return [
        v.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01") if isinstance(v, str) else v
        for v in values
    ]


def _unescaped(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(
        re.sub("\x01([\x01\x02])", lambda found: chr(ord(found[1]) - 1), v)
        if type(v) is str and "\x01" in v
        else v
        for v in row
    )
