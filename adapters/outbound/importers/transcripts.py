"""Claude Code's transcripts. A session is a run, and so is each of its subagents."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from waypost.adapters.outbound.importers.json_values import Value
from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.times import in_utc
from waypost.adapters.outbound.importers.turns import CALLS, THOUGHTS, Message, Steps
from waypost.application.guidance.past import PastRun

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


class Entry(Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = False
    is_api_error_message: bool | None = False


class Said(Struct):
    message: Message
    timestamp: datetime | None = None


class Line(Struct):
    number: int
    by_model: bool
    message: Message
    at: datetime | None


def is_transcript(value: Value) -> bool:
    data = value.data
    if not isinstance(data, dict) or "role" in data:
        return False
    spoken = data.get("type") in ("user", "assistant") and "message" in data
    return spoken or data.get("type") in _BOOKKEEPING


def read_transcript(source: Source, values: Iterable[Value]) -> list[PastRun]:
    threads: dict[str, list[Line]] = {}
    for run_id, line in _lines(source, values):
        threads.setdefault(run_id, []).append(line)
    runs = []
    for run_id, lines in threads.items():
        found = Steps(source)
        whole = _whole_replies(lines)
        for line in whole:
            if line.by_model and not (line is whole[-1] and _is_unfinished(line.message)):
                found.add_turn(line.number, line.message, line.at)
            found.add_results(line.message, line.at)
        if found.steps:
            runs.append(source.run(lines[0].number, run_id, found.steps, found.times))
    return runs


def _lines(source: Source, values: Iterable[Value]) -> Iterator[tuple[str, Line]]:
    """A subagent with no id of its own is known by the first line of its chain."""
    roots: dict[str | None, str | None] = {}
    for number, data in values:
        entry = source.shaped(number, data, Entry)
        if entry.uuid and entry.uuid in roots:
            continue
        root = roots[entry.uuid] = roots.get(entry.parent_uuid or "") or (
            entry.uuid if entry.is_sidechain else None
        )
        if entry.type not in ("user", "assistant") or entry.is_api_error_message:
            continue
        said = source.shaped(number, data, Said)
        if said.message.model != "<synthetic>":
            agent = f"/{entry.agent_id or root or 'subagent'}" if entry.is_sidechain else ""
            at = said.timestamp and in_utc(said.timestamp)
            line = Line(number, entry.type == "assistant", said.message, at)
            yield (entry.session_id or source.path.stem) + agent, line


def _whole_replies(lines: list[Line]) -> list[Line]:
    """One reply spans the lines that share its id. Each repeats its usage, the last in full."""
    replies: dict[str, Line] = {}
    whole = []
    for line in lines:
        part = line.message
        first = replies.setdefault(str(part.id), line) if line.by_model and part.id else line
        if first is line:
            whole.append(line)
            continue
        reply, known = first.message, first.message.calls
        fresh = [b for b in part.blocks if not (b.id and (b.id, b.name) in known)]
        if not known and any(block.type in CALLS for block in fresh):
            first.at = line.at
        reply.content = [*reply.blocks, *fresh]
        reply.usage, reply.stop_reason = part.usage or reply.usage, part.stop_reason
    return whole


def _is_unfinished(reply: Message) -> bool:
    """A live session's last reply may yet call a tool, and would then not be a `respond`."""
    only_thought = all(block.type in THOUGHTS for block in reply.blocks)
    return not reply.calls and (only_thought or reply.stop_reason == "tool_use")
