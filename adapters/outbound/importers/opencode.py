"""opencode's sessions, as `opencode export` prints them or as its database holds them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from waypost.adapters.outbound.importers.long_lists import is_list, records
from waypost.adapters.outbound.importers.source import (
    Format,
    Source,
    Value,
    amount_at,
    count_at,
    dig,
    exited_badly,
    text_at,
)
from waypost.adapters.outbound.importers.steps import Call, Steps, call_of, cost_of, key_of
from waypost.adapters.outbound.importers.times import milliseconds, moment
from waypost.application.guidance.past import PastRun


def claims(record: dict[str, Any]) -> bool:
    if not (dig(record, "info", "id") and is_list(record.get("messages"))):
        return False
    return "parts" in (first := next(records(record["messages"]), {})) and "info" in first


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    return [
        run
        for line, data in values
        for run in _session(source, line, dig(data, "info"), records(dig(data, "messages")))
    ]


def is_database(path: Path) -> bool:
    return path.suffix.lower() in (".db", ".sqlite")


def read_database(source: Source) -> list[PastRun]:
    """Read the database, read-only, since opencode may be using it."""
    project, runs = source.options.project, []
    try:
        with closing(sqlite3.connect(f"{source.path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            sessions = db.execute("SELECT id, parent_id, directory FROM session ORDER BY id")
            for name, parent, folder in sessions.fetchall():
                if project and not Path(str(folder)).resolve().is_relative_to(project):
                    source.passed_over["sessions of other projects"] += 1
                else:
                    runs += _session(source, 1, {"id": name, "parentID": parent}, _rows(db, name))
    except (sqlite3.Error, ValueError, TypeError, RecursionError) as error:
        source.fail(
            1,
            f"This cannot be read as opencode's database: {error}. "
            "Save a session with `opencode export ID > FILE.json`, and import that.",
        )
    return runs


def _rows(db: sqlite3.Connection, session: str) -> Iterator[dict[str, Any]]:
    query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for name, data in db.execute(query, [session]):
        parts = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [name])
        yield {"info": json.loads(data) | {"id": name}, "parts": [json.loads(p) for (p,) in parts]}


def _session(
    source: Source, line: int, session: Any, messages: Iterable[dict[str, Any]]
) -> list[PastRun]:
    found = Steps(source)
    for message in messages:
        info, parts = message.get("info"), list(records(message.get("parts")))
        if dig(info, "role") != "assistant":
            continue
        calls = [_call(source, line, part) for part in parts if part.get("type") == "tool"]
        if not calls and not any(part.get("type") == "text" for part in parts):
            source.passed_over["unfinished replies"] += 1
            continue
        at, tokens = moment(source, line, dig(info, "time", "created")), dig(info, "tokens")
        cached = count_at(tokens, "cache", "read"), count_at(tokens, "cache", "write")
        read = count_at(tokens, "input") + sum(cached)
        written = count_at(tokens, "output") + count_at(tokens, "reasoning")
        model = f"{text_at(info, 'providerID')}/{text_at(info, 'modelID')}"
        cost = cost_of(model, at, read, written, *cached) if read or written else None
        if cost and (usd := amount_at(info, "cost")):  # it writes 0 where it has no price
            cost = replace(cost, usd=usd)
        found.add_turn(line, calls, at, cost, key_of(at, model) if at else "")
    name = text_at(session, "id") or source.path.stem
    return found.runs(line, name, None, text_at(session, "parentID"))


def _call(source: Source, line: int, part: dict[str, Any]) -> Call:
    state = part.get("state")
    call = call_of(source, text_at(part, "tool"), text_at(part, "callID"), dig(state, "input"))
    call.failed = dig(state, "status") == "error" or exited_badly(state, "metadata", "exit")
    call.ms = milliseconds(*(moment(source, line, dig(state, "time", e)) for e in ("start", "end")))
    return call


FORMAT = Format("opencode", claims, read)
