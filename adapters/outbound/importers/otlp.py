"""OpenTelemetry traces as OTLP JSON, and as Tempo gives them, under that format's older names."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from waypost.adapters.outbound.importers.long_lists import LongList, records
from waypost.adapters.outbound.importers.source import Format, Source, Value, dig
from waypost.adapters.outbound.importers.spans import Span, add_span
from waypost.adapters.outbound.importers.times import from_unix
from waypost.application.guidance.past import PastRun

Nanoseconds = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_LEVELS = (("resourceSpans", "batches"), ("scopeSpans", "instrumentationLibrarySpans"), ("spans",))


class Attribute(Struct):
    key: str
    value: dict[str, Any] = field(default_factory=dict)


class Status(Struct):
    code: int | str = 0


class Written(Struct, rename="camel"):
    trace_id: str
    span_id: str = ""
    parent_span_id: Any = None
    name: str = ""
    start_time_unix_nano: Nanoseconds = 0
    end_time_unix_nano: Nanoseconds = 0
    status: Status | None = None
    attributes: list[Attribute] = []


def claims(record: dict[str, Any]) -> bool:
    batch = next(records(record.get("batches") or dig(record, "trace", "resourceSpans")), {})
    return "resourceSpans" in record or any(key in batch for key in _LEVELS[1])


def read(source: Source, values: Iterable[Value]) -> list[PastRun]:
    for line, data in values:
        for each in _within(source, line, dig(data, "trace") or data, 0):
            written = source.shaped(line, each, Written)
            start, end = written.start_time_unix_nano, written.end_time_unix_nano
            span = Span(
                line=line,
                trace=written.trace_id,
                id=written.span_id,
                parent=str(written.parent_span_id or ""),
                start=from_unix(start / 1e9) if start else None,
                order=start,
            )
            tags = {a.key: next(iter(a.value.values()), "") for a in reversed(written.attributes)}
            failed = written.status and written.status.code in (2, "2", "STATUS_CODE_ERROR")
            ms = (end - start) / 1e6 if 0 < start <= end else None
            add_span(source, span, written.name, tags, bool(failed), ms)
    return []


def _within(source: Source, line: int, data: Any, level: int) -> Iterator[Any]:
    if level == len(_LEVELS):
        yield data
        return
    record = source.shaped(line, data, dict[str, Any])
    inner = next((record[key] for key in _LEVELS[level] if key in record), None)
    if inner is None and not level:
        source.passed_over["records with no spans"] += 1
    for each in (
        inner if isinstance(inner, LongList) else source.shaped(line, inner or [], list[Any])
    ):
        yield from _within(source, line, each, level + 1)


FORMAT = Format("OTLP spans", claims, read)
