"""Claude Code's transcripts and `stream-json` output. A session is a run, as is each subagent."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct

from waypost.adapters.outbound.importers.source import Format, Source, Value, amount_at, text_at
from waypost.adapters.outbound.importers.steps import Steps, key_of, share_out
from waypost.adapters.outbound.importers.times import moment
from waypost.adapters.outbound.importers.turns import Turn, read_turn
from waypost.application.guidance.past import PastRun

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")
_HELD = 1_000
"""How many later messages may come between the lines of one reply."""


class Entry(Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = False
    is_api_error_message: bool | None = False


class Line(Struct, gc=False):
    number: int
    by_model: bool
    turn: Turn
    at: datetime | None
    key: str


class Thread:
    """One conversation. A reply spans the lines with its id, and the last has its full usage."""

    def __init__(self, source: Source, first_line: int) -> None:
        self.first_line = first_line
        self._found = Steps(source)
        self._held: deque[Line] = deque()
        self._replies: dict[str, Line | None] = {}

    def add(self, line: Line) -> None:
        name = line.turn.id if line.by_model else None
        if name not in self._replies or name is None:
            self._held.append(line)
            if name:
                self._replies[name] = line
            if len(self._held) > _HELD:
                self._settle(self._held.popleft())
        elif first := self._replies[name]:
            _join(first, line)
        else:
            self._found.source.passed_over["repeated lines"] += 1

    def steps(self) -> Steps:
        if self._held[-1].by_model and _is_unfinished(self._held[-1].turn):
            self._held.pop()
            self._found.source.passed_over["unfinished replies"] += 1
        while self._held:
            self._settle(self._held.popleft())
        return self._found

    def _settle(self, line: Line) -> None:
        if line.by_model:
            line.turn.add_to(self._found, line.number, line.at, line.key)
            self._replies[line.turn.id or ""] = None
        line.turn.answer(self._found, line.at)


class Session(Struct):
    threads: dict[str, Thread] = {}
    """The session itself, under "", and each subagent."""
    is_headless: bool = False
    is_branch: bool = False
    spent: float = 0.0
    last_total: float = 0.0

    def add_total(self, usd: float) -> None:
        """Add a result's running total. A lower total than before comes from a new process."""
        self.spent += usd - self.last_total if usd >= self.last_total else usd
        self.last_total = usd


def claims(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    spoken = kind in ("user", "assistant") and "message" in record
    opens = kind == "system" and ("session_id" in record or "sessionId" in record)
    return "role" not in record and (spoken or opens or kind in _BOOKKEEPING)


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    runs = []
    for name, session in _sessions(source, values).items():
        own = [
            run
            for agent, thread in session.threads.items()
            for run in thread.steps().runs(
                thread.first_line, f"{name}/{agent}" if agent else name, None, name if agent else ""
            )
        ]
        share_out(session.spent, own)
        for run in own:
            run.is_branch = session.is_branch
            if session.is_headless:  # 0.1.0 took the whole file for one run
                run.formerly = source.path.stem
        runs += own
    return runs


def _sessions(source: Source, values: Iterable[Value]) -> dict[str, Session]:
    """Group lines into sessions. A subagent with no id is identified by its chain's first line."""
    sessions: dict[str, Session] = {}
    roots: dict[str | None, str | None] = {}
    for number, data in values:
        entry = source.shaped(number, data, Entry)
        if entry.uuid and entry.uuid in roots:
            source.passed_over["repeated lines"] += 1
            continue
        root = roots[entry.uuid] = roots.get(entry.parent_uuid or "") or (
            entry.uuid if entry.is_sidechain else None
        )
        headless = "" if entry.session_id else text_at(data, "session_id")
        session = sessions.setdefault(entry.session_id or headless or source.path.stem, Session())
        session.is_headless |= bool(headless)
        session.is_branch |= "forkedFrom" in data
        if entry.type == "result":
            session.add_total(amount_at(data, "total_cost_usd") or session.last_total)
        elif entry.type not in ("user", "assistant"):
            source.passed_over["lines of bookkeeping"] += 1
            if text_at(data, "message", "role"):
                source.warn(f"Messages in lines of the type '{entry.type[:40]}' are not read.")
        elif entry.is_api_error_message or text_at(data, "message", "model") == "<synthetic>":
            source.passed_over["replies that no model wrote"] += 1
        else:
            turn = read_turn(source, number, data.get("message"))
            at = moment(source, number, data.get("timestamp"))
            key = key_of(entry.uuid, turn.id) if entry.uuid else ""
            agent = (entry.agent_id or root or "subagent") if entry.is_sidechain else ""
            thread = agent or (headless and text_at(data, "parent_tool_use_id"))
            line = Line(number, entry.type == "assistant", turn, at, key)
            if thread not in session.threads:
                session.threads[thread] = Thread(source, number)
            session.threads[thread].add(line)
    return sessions


def _join(first: Line, line: Line) -> None:
    reply, part = first.turn, line.turn
    known = {(call.id, call.tool) for call in reply.calls}
    fresh = [call for call in part.calls if not (call.id and (call.id, call.tool) in known)]
    if fresh and not known:
        first.at = line.at
    reply.calls += fresh
    reply.results += part.results
    reply.only_thought &= part.only_thought
    reply.usage, reply.stop_reason = part.usage or reply.usage, part.stop_reason


def _is_unfinished(reply: Turn) -> bool:
    """Whether a live session's last reply may still call a tool, and so not be a `respond`."""
    return not reply.calls and (reply.only_thought or reply.stop_reason == "tool_use")


FORMAT = Format("Claude Code", claims, read, is_appended_to=True)
