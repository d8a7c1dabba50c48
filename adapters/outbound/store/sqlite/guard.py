"""Raising a SQLite store's format, so that older programs can no longer write to it.

A trigger names a function that only programs which know the format define. SQLite then refuses an
older program's INSERT with "no such function" and the function's name, which is written to be that
program's error message. RAISE will not do: it is reported as a broken constraint, which a program
takes for a version conflict and retries for ever.
"""

import sqlite3

from waypost.adapters.outbound.store.database import Statements
from waypost.adapters.outbound.store.schema import GUARDED_TABLES, newer_message
from waypost.application.eventstore import formats


def admit(connection: sqlite3.Connection) -> None:
    """Let a connection write to stores of every format that this program knows."""
    for known in range(formats.FIRST_FORMAT + 1, formats.LATEST_FORMAT + 1):
        connection.create_function(newer_message(known), 0, int)


def raise_format(sql: Statements, to: int) -> None:
    if not sql.query(
        "UPDATE waypost_store SET value = ? WHERE name = 'format' AND CAST(value AS INTEGER) < ? "
        "RETURNING 1",
        (str(to), to),
    ):
        return
    for table in GUARDED_TABLES:
        sql.query(f"DROP TRIGGER IF EXISTS {table}_format")
        # The name is looked up when a statement is compiled, so the body need never run.
        sql.query(
            f"CREATE TRIGGER {table}_format BEFORE INSERT ON {table} WHEN 0 "
            f'BEGIN SELECT "{newer_message(to)}"(); END'
        )
