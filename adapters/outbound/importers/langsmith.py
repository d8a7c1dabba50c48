"""LangSmith's runs, which are spans: in a list, or each with its `child_runs`."""

from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.source import Format, Source, Value, dig, text_at
from waypost.adapters.outbound.importers.spans import Span
from waypost.adapters.outbound.importers.steps import call_of
from waypost.adapters.outbound.importers.times import milliseconds, moment
from waypost.application.guidance.past import PastRun


def claims(record: dict[str, Any]) -> bool:
    first = next(records(record.get("runs")), record)
    return "run_type" in first and "name" in first and "messages" not in first


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    for line, data in values:
        for run in records(dig(data, "runs") or [data]):
            _add(source, line, run, text_at(run, "id"))
    return []


def _add(source: Source, line: int, run: dict[str, Any], root: str) -> None:
    trace = text_at(run, "trace_id") or root
    if thread := text_at(run, "extra", "metadata", "thread_id"):
        source.conversations[trace] = thread
    if run.get("run_type") == "tool":
        start, end = (moment(source, line, run.get(key)) for key in ("start_time", "end_time"))
        call = call_of(source, text_at(run, "name"), None, run.get("inputs"))
        call.failed, call.ms = bool(run.get("error")), milliseconds(start, end)
        span = Span(
            line=line,
            trace=trace,
            id=text_at(run, "id"),
            parent=text_at(run, "parent_run_id"),
            start=start,
            order=start.timestamp() if start else 0,
            call=call,
        )
        source.spans.append(span)
    else:
        source.passed_over["spans that are no tool call"] += 1
    for child in records(run.get("child_runs")):
        _add(source, line, child, trace)


FORMAT = Format("LangSmith", claims, read)
