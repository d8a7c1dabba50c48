"""Codex's sessions, the `rollout-*.jsonl` files. A subagent has a file, and a run, of its own."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from waypost.adapters.outbound.importers.activities import is_shell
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
from waypost.adapters.outbound.importers.turns import read_turn
from waypost.application.guidance.past import PastRun
from waypost.domain.core.events import Cost

_RAN = {"CommandExecution": "exec_command", "FileChange": "apply_patch", "McpToolCall": ""}
_EXIT = re.compile(r'^(?:Process exited with code|Exit code:) (-?\d+)|"exit_code": ?(-?\d+)', re.M)
_REFUSED = re.compile(
    r"(Command|Tool call) blocked by|aborted|unsupported call|failed to parse function"
    r"|apply_patch verification failed|\w+ (command )?(failed|rejected)"
)


def claims(record: dict[str, Any]) -> bool:
    kinds = ("session_meta", "response_item", "event_msg", "turn_context")
    return record.get("type") in kinds and "payload" in record


class _Session:
    """One session. Calls are in `response_item` lines, and results in `item_completed` events."""

    def __init__(self, source: Source) -> None:
        self.source, self.found = source, Steps(source)
        self.id = self.parent = self.origin = self.model = ""
        self._calls: dict[str, int] = {}
        self._said: tuple[int, datetime | None, str] | None = None
        """Text that is a `respond` unless a call follows it."""
        self._owed: Cost | None = None
        self._first_unpaid = 0
        self._has_records, self._last_total = False, None

    def add(self, line: int, record: dict[str, Any]) -> None:
        kind, payload = record.get("type"), record.get("payload")
        event = text_at(payload, "type") if kind == "event_msg" else ""
        at = moment(self.source, line, record.get("timestamp"))
        if kind == "session_meta" and not self.id:
            self.id, self.parent = text_at(payload, "id"), text_at(payload, "parent_thread_id")
            self.origin = text_at(payload, "forked_from_id")
        elif kind == "turn_context":
            self.model = text_at(payload, "model") or self.model
        elif kind == "response_item":
            self._item(line, payload, at)
        elif event == "item_completed":
            self._completed(line, dig(payload, "item"), at)
        elif kind == "token_usage_record":
            self._has_records = True
            self._pay(dig(payload, "usage"), text_at(payload, "model"), at)
        elif event == "token_count" and not self._has_records:
            total = dig(payload, "info", "total_token_usage")
            if total and total != self._last_total:  # it is sent again with each rate limit
                self._last_total = total
                self._pay(dig(payload, "info", "last_token_usage"), "", at)
        elif event in ("task_complete", "turn_aborted"):
            self.end_turn()
        else:
            self.source.passed_over["lines of bookkeeping"] += 1

    def end_turn(self) -> None:
        if self._said:
            line, at, name = self._said
            self._add(line, [], at, name)

    def _item(self, line: int, item: Any, at: datetime | None) -> None:
        turn = read_turn(self.source, line, item)
        if turn.is_call_item:
            call, space = turn.calls[0], text_at(item, "namespace")
            call.recovered = False
            if space.startswith("mcp__"):
                call.tool, call.does = f"{space.removesuffix('__')}__{call.tool}", ()
            self._add(line, [call], at, turn.id or call.id or str(at))
        elif turn.role == "assistant":
            self._said = self._said or (line, at, turn.id or str(at))
        elif turn.role == "user":
            self.end_turn()
        for call_id, failed in turn.results:
            if (n := self.found.places.get(call_id or "")) is not None:
                step = self.found.steps[n]
                failed |= _has_failed(step.tool or step.action, text_at(item, "output"))
                self.found.add_result(call_id, failed, at)

    def _completed(self, line: int, item: Any, at: datetime | None) -> None:
        kind, call_id = text_at(item, "type"), text_at(item, "id")
        failed = dig(item, "status") in ("failed", "declined") or exited_badly(item, "exit_code")
        seconds, ms = amount_at(item, "duration", "secs"), None
        if seconds is not None:
            ms = seconds * 1e3 + count_at(item, "duration", "nanos") / 1e6
        if (n := self._calls.get(call_id)) is not None:
            self.found.places.pop(call_id, None)
            self.found.steps[n] = replace(
                self.found.steps[n],
                result="failed" if failed else "passed",
                duration_ms=milliseconds(self.found.times[n], at) if ms is None else ms,
            )
        elif kind in _RAN:  # called from a script, so it has no item of its own
            tool = _RAN[kind] or f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
            changed = item["changes"] if isinstance(item.get("changes"), dict) else ()
            patch = "".join(f"*** Update File: {path}\n" for path in changed)
            call = call_of(self.source, tool, call_id, patch or item)
            self._add(line, [replace(call, failed=failed, ms=ms)], at, call_id or str(at))

    def _add(self, line: int, calls: list[Call], at: datetime | None, name: str) -> None:
        self._calls |= {call.id: len(self.found.steps) for call in calls if call.id}
        self.found.add_turn(line, calls, at, self._owed, key_of(self.origin or self.id, name))
        if self._owed:
            self._first_unpaid = len(self.found.steps)
        self._said = self._owed = None

    def _pay(self, usage: Any, model: str, at: datetime | None) -> None:
        if not usage:
            return
        names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
        cost = cost_of(model or self.model, at, *(count_at(usage, name) for name in names))
        steps = len(self.found.steps)
        if self._said or not steps:
            self._owed = cost + self._owed
        else:
            self.found.add_cost(min(self._first_unpaid, steps - 1), cost)
            self._first_unpaid = steps


def _has_failed(tool: str, output: str) -> bool:
    """Whether a call failed, from Codex's heading on its output or, in older versions, the
    metadata."""
    own = output[-200:] if output.startswith("{") else output[:500].partition("Output:")[0]
    runs = is_shell(tool) or tool in ("apply_patch", "write_stdin")
    code = _EXIT.search(own) if runs else None
    return (code[1] or code[2]) != "0" if code else bool(_REFUSED.match(output))


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    session = _Session(source)
    for line, data in values:
        session.add(line, source.shaped(line, data, dict[str, Any]))
    session.end_turn()
    runs = session.found.runs(1, session.id or source.path.stem, None, session.parent)
    for run in runs:
        run.is_branch = bool(session.origin)
    return runs


FORMAT = Format("Codex", claims, read, is_appended_to=True)
