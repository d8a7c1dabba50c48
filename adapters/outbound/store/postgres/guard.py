"""Raising a PostgreSQL store's format, so that older programs can no longer write to it.

Each connection states the latest format that its program knows, in the setting `waypost.format`.
The first release states none.
"""

from waypost.adapters.outbound.store.schema import GUARDED_TABLES, newer_message

_REFUSE = f"""
    CREATE FUNCTION waypost_refuse_format() RETURNS trigger LANGUAGE plpgsql AS $refuse$
    DECLARE stored text;
    BEGIN
        EXECUTE format('SELECT value FROM %I.waypost_store WHERE name = $1', TG_TABLE_SCHEMA)
            INTO stored USING 'format';
        RAISE '{newer_message("%")}', stored;
    END $refuse$;
"""
_KNOWN = "coalesce(nullif(current_setting('waypost.format', true), ''), '1')::integer"


def raise_format(to: int) -> bytes:
    """Each format adds triggers of its own, since only a table's owner could replace the last."""
    triggers = "".join(
        f"CREATE TRIGGER {table}_format_{to} BEFORE INSERT ON {table} FOR EACH STATEMENT "
        f"WHEN ({_KNOWN} < {to}) EXECUTE FUNCTION waypost_refuse_format();"
        for table in GUARDED_TABLES
    )
    return f"""
        DO $raise$ BEGIN
            UPDATE waypost_store SET value = '{to}'
            WHERE name = 'format' AND value::integer < {to};
            IF NOT FOUND THEN RETURN; END IF;
            IF to_regproc('waypost_refuse_format') IS NULL THEN {_REFUSE} END IF;
            {triggers}
        END $raise$
    """.encode()
