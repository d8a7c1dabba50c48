"""From the spans of any exporter to runs. A trace may be spread over several files."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.steps import Call, Steps, call_of, key_of
from waypost.application.guidance.past import PastRun

EXECUTE = "execute_tool"
_NAMES = ("gen_ai.tool.name", "tool.name", "tool_name", "ai.toolCall.name", "traceloop.entity.name")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "input.value", "ai.toolCall.args", "full_command")


class Span(Struct, gc=False, kw_only=True):
    """A span without its attributes, which may hold whole prompts."""

    line: int
    trace: str
    id: str
    parent: str = ""
    start: datetime | None = None
    order: float = 0
    conversation: str = ""
    call: Call | None = None
    """None for a span that is kept only because it may link two layers of one call."""
    is_mcp: bool = False


def add_span(
    source: Source, span: Span, name: str, tags: Mapping[str, Any], failed: bool, ms: float | None
) -> None:
    """Add an OpenTelemetry span, following the conventions of any of its instrumentations."""
    span.conversation = str(tags.get("gen_ai.conversation.id") or "")
    if span.conversation:
        source.conversations[span.trace] = span.conversation
    elif session := tags.get("session.id"):
        source.sessions[span.trace] = str(session)
    executes = (tags.get("gen_ai.operation.name") or name.partition(" ")[0]) == EXECUTE
    span.is_mcp = name.startswith("tools/call") or tags.get("mcp.method.name") == "tools/call"
    kind = tags.get("openinference.span.kind") or tags.get("traceloop.span.kind")
    is_tool = str(kind).lower() == "tool" or name in ("claude_code.tool", "ai.toolCall")
    if executes or is_tool or span.is_mcp:
        named = next(filter(None, map(tags.get, _NAMES[:1] if executes else _NAMES)), None)
        tool = str(named or name.removeprefix(EXECUTE).removeprefix("tools/call").strip())
        if not tool and executes:
            source.fail(span.line, f"The span '{span.id}' executes a tool, but does not name it.")
        given = next(filter(None, map(tags.get, _ARGUMENTS)), None)
        call = span.call = call_of(source, tool or name, None, given)
        call.failed, call.ms = failed or bool(tags.get("error.type")), ms
        call.recovered = not executes
    else:
        source.passed_over["spans that are no tool call"] += 1
    if span.call or span.parent:
        source.spans.append(span)


def runs_of(sources: Sequence[Source]) -> Iterator[tuple[Source, PastRun]]:
    """Group spans into runs: by conversation if any span of the trace names one, else by trace."""
    named = {trace: name for source in sources for trace, name in source.conversations.items()}
    sessions = {trace: name for source in sources for trace, name in source.sessions.items()}
    known = {(s.trace, s.id): s for source in sources for s in source.spans if s.id}
    tools = [(source, span) for source in sources for span in _tools(source)]
    standard = {span.trace for _, span in tools if span.call and not span.call.recovered}
    runs: dict[str, list[tuple[Source, Span]]] = {}
    layered, seen = set(), set()
    for source, span in tools:
        session = None if span.trace in standard else sessions.get(span.trace)
        name = span.conversation or named.get(span.trace) or session or span.trace
        if span.id and (key := _key(span)) in seen:  # an exporter that retries sends it twice
            source.passed_over["repeated spans"] += 1
        elif (outer := _outer(span, known)) and outer.call and span.call:
            source.passed_over["inner spans of a tool call"] += 1
            outer.call.failed |= span.call.failed
            layered.add(name)
        else:
            runs.setdefault(name, []).append((source, span))
        seen.add(key if span.id else "")
    released = {s: name for name, own in runs.items() for s, span in own if span.trace in standard}
    for name, own in runs.items():
        run, source = _run(name, own), own[0][0]
        if name in layered:
            run.formerly = name
        if run.recovered == len(run.steps):
            run.formerly = released.get(source, "")
        yield source, run


def _tools(source: Source) -> Iterator[Span]:
    return (span for span in source.spans if span.call)


def _key(span: Span) -> str:
    return key_of(span.trace, span.id, span.order, span.call and span.call.tool)


def _outer(span: Span, known: Mapping[tuple[str, str], Span]) -> Span | None:
    """Find the outer span of the same call, made by the framework or the MCP client.

    A tool may also call other tools, as a subagent does, and those are separate steps.
    """
    above, outer = span, None
    for _ in range(10):
        if not (parent := known.get((span.trace, above.parent))) or parent is span:
            break
        if parent.call and span.call:
            inner, name = str(span.call.tool), str(parent.call.tool)
            is_direct = span.parent == parent.id
            if not (name.endswith(inner) if span.is_mcp else name == inner and is_direct):
                break
            outer = parent
        above = parent
    return outer


def _run(name: str, own: list[tuple[Source, Span]]) -> PastRun:
    if all(span.start for _, span in own):
        own.sort(key=lambda found: found[1].order)
    found = Steps(own[0][0])
    for source, span in own:
        assert span.call
        found.source = source
        found.add_turn(span.line, [span.call], span.start, None, _key(span) if span.id else "")
    found.source = own[0][0]
    (run,) = found.runs(own[0][1].line, name)
    run.is_part = all(span.id for _, span in own)
    return run
