"""The tables beside the library's own, and the store's identity and format."""

from os import urandom

from waypost.adapters.outbound.store.database import Statements
from waypost.application.eventstore import formats
from waypost.domain.core.errors import StoreError

TABLES = ("stored_events", "waypost_store", "waypost_keys", "waypost_projections", "waypost_tokens")
GUARDED_TABLES = ("stored_events", "waypost_keys", "waypost_projections")
"""A program checks the format only when it opens a store, so one that is already running when the
format rises is stopped by a trigger on each of these."""


def create(sql: Statements, blob: str) -> None:
    """Add whatever is missing. `blob` is the database's name for a column of bytes."""
    for statement in (
        "TABLE IF NOT EXISTS waypost_store (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        f"TABLE IF NOT EXISTS waypost_keys (run_id TEXT PRIMARY KEY, key {blob} NOT NULL)",
        "TABLE IF NOT EXISTS waypost_projections "
        f"(name TEXT, key TEXT, tag TEXT, state {blob} NOT NULL, PRIMARY KEY (name, key))",
        "INDEX IF NOT EXISTS waypost_projections_by_tag ON waypost_projections (name, tag) "
        "WHERE tag IS NOT NULL",
        "TABLE IF NOT EXISTS waypost_tokens (name TEXT PRIMARY KEY, hash TEXT UNIQUE, "
        "read_only INTEGER NOT NULL, created_at TEXT NOT NULL)",
    ):
        sql.query(f"CREATE {statement}")
    sql.repeat(
        "INSERT INTO waypost_store VALUES (?, ?) ON CONFLICT DO NOTHING",
        [("id", urandom(16).hex()), ("format", str(formats.FIRST_FORMAT))],
    )


def facts(sql: Statements) -> dict[str, str]:
    return dict(sql.query("SELECT name, value FROM waypost_store"))


def is_ready(sql: Statements, tables: set[str], where: str) -> bool:
    """Whether a database needs no set-up. Raises for one that this program must not touch."""
    if "waypost_store" not in tables:
        unused = "stored_events" not in tables or not sql.query(
            "SELECT 1 FROM stored_events LIMIT 1"
        )
        if tables <= {"stored_events"} and unused:
            return False
        raise StoreError(
            "Not a waypost store",
            f"{where} holds another program's data and was left alone. Choose another --store.",
        )
    known = facts(sql)
    found, latest = known.get("format"), formats.LATEST_FORMAT
    if found and found not in map(str, range(formats.FIRST_FORMAT, latest + 1)):
        raise StoreError(
            "Store is newer",
            f"{where} has format {found}, and this waypost reads formats up to {latest}. "
            "Nothing was changed. Upgrade waypost to open it.",
        )
    if "stored_events" not in tables or not (found and isinstance(known.get("id"), str)):
        lost = "identity" if "stored_events" in tables else "events"
        raise StoreError("Damaged store", f"{where} has lost its {lost}. Restore it from a backup.")
    return tables.issuperset(TABLES)


def newer_message(found: object) -> str:
    """What a running program is told when it writes to a store whose format has risen."""
    return f"this store now has format {found}, so upgrade waypost and start it again"
