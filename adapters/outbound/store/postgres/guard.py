"""Raising a PostgreSQL store's format, so that older programs can no longer write to it.

Each connection states the latest format that its program knows, in the setting `waypost.format`.
The first release states none. Adding a trigger waits for ANALYZE and VACUUM, so a new store gets
its triggers at once, and they let everyone pass until the format rises.
"""

from waypost.adapters.outbound.store.schema import GUARDED_TABLES, newer_message

_KNOWN = "coalesce(nullif(current_setting('waypost.format', true), ''), '1')::integer"
_REFUSE = f"""
    CREATE FUNCTION waypost_refuse_format() RETURNS trigger LANGUAGE plpgsql AS $refuse$
    DECLARE stored integer;
    BEGIN
        EXECUTE format('SELECT value FROM %I.waypost_store WHERE name = $1', TG_TABLE_SCHEMA)
            INTO stored USING 'format';
        IF stored > {_KNOWN} THEN RAISE '{newer_message("%")}', stored; END IF;
        RETURN NULL;
    END $refuse$;
"""


def add_triggers(up_to: int) -> bytes:
    return f"DO $add$ BEGIN {_missing_triggers(up_to)} END $add$".encode()


def raise_format(to: int) -> bytes:
    return f"""
        DO $raise$ BEGIN
            UPDATE waypost_store SET value = '{to}'
            WHERE name = 'format' AND value::integer < {to};
            IF FOUND THEN {_missing_triggers(to)} END IF;
        END $raise$
    """.encode()


def _missing_triggers(to: int) -> str:
    """Return SQL that adds a format's own triggers. Only a table's owner could replace old ones."""
    function = f"IF to_regproc('waypost_refuse_format') IS NULL THEN {_REFUSE} END IF;"
    return function + "".join(
        f"""
        IF NOT EXISTS (
            SELECT FROM pg_trigger
            WHERE tgrelid = '{table}'::regclass AND tgname = '{table}_format_{to}'
        ) THEN
            CREATE TRIGGER {table}_format_{to} BEFORE INSERT ON {table} FOR EACH STATEMENT
            WHEN ({_KNOWN} < {to}) EXECUTE FUNCTION waypost_refuse_format();
        END IF;
        """
        for table in GUARDED_TABLES
    )
