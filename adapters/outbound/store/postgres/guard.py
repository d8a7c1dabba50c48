"""Raising a PostgreSQL store's format, so that older programs can no longer write to it.

Each connection states the latest format that its program knows, in the setting `waypost.format`.
The first release states none.
"""

from waypost.adapters.outbound.store.schema import GUARDED_TABLES, newer_message

_CHECK = f"""
    CREATE FUNCTION waypost_check_format() RETURNS trigger LANGUAGE plpgsql
    SET search_path FROM CURRENT AS $check$
    DECLARE
        stored integer := (SELECT value FROM waypost_store WHERE name = 'format');
        known integer := coalesce(nullif(current_setting('waypost.format', true), ''), '1');
    BEGIN
        IF known < stored THEN RAISE '{newer_message("%")}', stored; END IF;
        RETURN NULL;
    END $check$;
"""
_TRIGGERS = "".join(
    f"CREATE TRIGGER {table}_format BEFORE INSERT ON {table} "
    "FOR EACH STATEMENT EXECUTE FUNCTION waypost_check_format();"
    for table in GUARDED_TABLES
)


def raise_format(to: int) -> bytes:
    """One statement, since the library's transaction is pipelined and reads no result midway."""
    return f"""
        DO $raise$ BEGIN
            UPDATE waypost_store SET value = '{to}'
            WHERE name = 'format' AND value::integer < {to};
            IF FOUND AND to_regproc('waypost_check_format') IS NULL THEN
                {_CHECK} {_TRIGGERS}
            END IF;
        END $raise$
    """.encode()
