"""Langfuse's observations: alone, in a page of its API, or with their trace."""

from collections.abc import Iterable
from typing import Any

from waypost.adapters.outbound.importers.long_lists import records
from waypost.adapters.outbound.importers.source import Format, Source, Value, dig, text_at
from waypost.adapters.outbound.importers.spans import Span
from waypost.adapters.outbound.importers.steps import call_of
from waypost.adapters.outbound.importers.times import milliseconds, moment
from waypost.application.guidance.past import PastRun


def claims(record: dict[str, Any]) -> bool:
    first = next(records(record.get("observations") or record.get("data")), record)
    return {"traceId", "type", "startTime"} <= first.keys()


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    for line, data in values:
        session = text_at(data, "trace", "sessionId") or text_at(data, "sessionId")
        for seen in records(dig(data, "observations") or dig(data, "data") or [data]):
            if text_at(seen, "type").upper() != "TOOL":
                source.passed_over["spans that are no tool call"] += 1
                continue
            start, end = (moment(source, line, seen.get(key)) for key in ("startTime", "endTime"))
            call = call_of(source, text_at(seen, "name"), None, seen.get("input"))
            call.failed, call.ms = seen.get("level") == "ERROR", milliseconds(start, end)
            span = Span(
                line=line,
                trace=text_at(seen, "traceId"),
                id=text_at(seen, "id"),
                parent=text_at(seen, "parentObservationId"),
                start=start,
                order=start.timestamp() if start else 0,
                conversation=session or text_at(seen, "sessionId"),
                call=call,
            )
            source.spans.append(span)
    return []


FORMAT = Format("Langfuse", claims, read)
