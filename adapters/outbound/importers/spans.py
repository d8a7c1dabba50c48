"""OpenTelemetry traces as OTLP JSON. Each span that executes a tool is a step."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from waypost.adapters.outbound.importers.json_values import Value
from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.times import from_unix
from waypost.application.guidance.past import PastRun
from waypost.domain.guided.commands import PastStep

EXECUTE = "execute_tool"
_READ = ("gen_ai.conversation.id", "gen_ai.operation.name", "gen_ai.tool.name", "error.type")
"""The other attributes are let go at once, since they may hold whole prompts."""

Nanoseconds = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Attribute(Struct):
    key: str
    value: dict[str, Any] = field(default_factory=dict)


class Status(Struct):
    code: int | str = 0


class Span(Struct, rename="camel"):
    trace_id: str
    span_id: str = ""
    name: str = ""
    start_time_unix_nano: Nanoseconds = 0
    end_time_unix_nano: Nanoseconds = 0
    status: Status | None = None
    attributes: list[Attribute] = []

    def get(self, key: str) -> str:
        values = (each.value.values() for each in self.attributes if each.key == key)
        return str(next(iter(next(values, ())), ""))


class Scope(Struct):
    spans: list[Span] = []


class Resource(Struct, rename="camel"):
    scope_spans: list[Scope] = []


class Export(Struct, rename="camel"):
    resource_spans: list[Resource] = []


def is_spans(value: Value) -> bool:
    return isinstance(value.data, dict) and "resourceSpans" in value.data


def read_spans(source: Source, values: Iterable[Value]) -> list[PastRun]:
    """A run is a conversation where any span of the trace names one, and else the trace."""
    spans = list(_spans(source, values))
    named = {s.trace_id: name for _, s in spans if (name := s.get("gen_ai.conversation.id"))}
    tools = [(line, span) for line, span in spans if _is_tool(span)]
    timed = all(span.start_time_unix_nano for _, span in tools)
    if timed:
        tools.sort(key=lambda found: found[1].start_time_unix_nano)
    runs: dict[str, list[tuple[int, Span]]] = {}
    for line, span in tools:
        run_id = span.get("gen_ai.conversation.id") or named.get(span.trace_id, span.trace_id)
        runs.setdefault(run_id, []).append((line, span))
    return [
        source.run(
            found[0][0],
            run_id,
            [_step(source, line, span) for line, span in found],
            [from_unix(span.start_time_unix_nano / 1e9) for _, span in found] if timed else (),
        )
        for run_id, found in runs.items()
    ]


def _spans(source: Source, values: Iterable[Value]) -> Iterator[tuple[int, Span]]:
    """An exporter that retries sends a span twice."""
    seen = set()
    for value in values:
        for resource in source.shaped(*value, Export).resource_spans:
            for span in (span for scope in resource.scope_spans for span in scope.spans):
                key = (span.trace_id, span.span_id, span.name, span.start_time_unix_nano)
                if not span.span_id or key not in seen:
                    seen.add(key)
                    span.attributes = [each for each in span.attributes if each.key in _READ]
                    yield value.line, span


def _is_tool(span: Span) -> bool:
    return (span.get("gen_ai.operation.name") or span.name.partition(" ")[0]) == EXECUTE


def _step(source: Source, line: int, span: Span) -> PastStep:
    tool = span.get("gen_ai.tool.name") or span.name.removeprefix(EXECUTE).strip()
    if not tool:
        source.fail(line, f"The span '{span.span_id}' executes a tool, but does not name it.")
    failed = span.get("error.type") or (
        span.status and span.status.code in (2, "2", "STATUS_CODE_ERROR")
    )
    start, end = span.start_time_unix_nano, span.end_time_unix_nano
    ms = (end - start) / 1e6 if 0 < start <= end else None
    return PastStep(source.action(line, tool), "failed" if failed else "passed", ms)
