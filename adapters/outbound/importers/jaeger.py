"""Traces as Jaeger's page and API give them."""

from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.source import (
    Format,
    Source,
    Value,
    amount_at,
    dig,
    text_at,
)
from waypost.adapters.outbound.importers.spans import Span, add_span
from waypost.adapters.outbound.importers.times import moment
from waypost.application.guidance.past import PastRun


def claims(record: dict[str, Any]) -> bool:
    trace = next(records(record.get("data")), record)
    return "traceID" in trace and "spans" in trace


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    for line, data in values:
        for trace in records(dig(data, "data") or [data]):
            for written in records(trace.get("spans")):
                start = moment(source, line, written.get("startTime"))
                span = Span(
                    line=line,
                    trace=text_at(written, "traceID") or text_at(trace, "traceID"),
                    id=text_at(written, "spanID"),
                    parent=text_at(next(records(written.get("references")), None), "spanID"),
                    start=start,
                    order=start.timestamp() if start else 0,
                )
                tags = {text_at(t, "key"): t.get("value") for t in records(written.get("tags"))}
                failed = tags.get("error") in (True, "true")
                taken = amount_at(written, "duration")
                ms = None if taken is None else taken / 1e3
                add_span(source, span, text_at(written, "operationName"), tags, failed, ms)
    return []


FORMAT = Format("Jaeger spans", claims, read)
