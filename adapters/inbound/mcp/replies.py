"""Building a reply as both structured content and text. Clients show either, so each is
complete."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
from mcp.types import CallToolResult, TextContent

from waypost.adapters.inbound.mcp import prompt_parts
from waypost.adapters.inbound.mcp.text import as_text
from waypost.domain.core.errors import WaypostError

MAX_CHARACTERS = 19_000
"""Leaves room, under 20,000, for saying what was left out."""

_encode = msgspec.json.Encoder(enc_hook=str).encode
Place = tuple[Any, Any, str]
"""A container, a key in it, and that key's path from the top of the reply."""


class Worded(NamedTuple):
    """A reply about a step, with the function that renders it as text."""

    reply: object
    as_text: Callable[[dict[str, Any]], str]


def answer(reply: object, is_error: bool = False) -> CallToolResult:
    reply, word = reply if isinstance(reply, Worded) else (reply, as_text)
    data = msgspec.json.decode(_encode(reply))
    text, most = word(data), MAX_CHARACTERS
    originally: dict[str, int] = {}
    while (size := max(len(text), len(as_printed(data).decode()))) > most:
        if word is as_text or not _first_part_only(data):
            _shorten(data, size - most, originally, sparing_prompt=word is not as_text)
        text = word(data)
    if originally:
        parts = [f"{path} (of {whole:,})" for path, whole in list(originally.items())[:8]]
        data["left_out"] = (
            f"{data.get('left_out', '')} Cut to fit: {', '.join(parts)[:600]}. For more, read "
            "waypost://runs/<run_id>, waypost://definitions/<name> or waypost://stats/<name>."
        ).lstrip()
        text = word(data)
    content = TextContent(type="text", text=text)
    return CallToolResult(content=[content], structured_content=data, is_error=is_error)


def refusal(error: WaypostError) -> CallToolResult:
    reply = {"status": "error", "error": error.error, **error.details, "message": error.message}
    return answer(reply, is_error=True)


def as_printed(value: object) -> bytes:
    """JSON as clients print it, with a space after each comma and colon."""
    return msgspec.json.format(_encode(value), indent=0)


def _first_part_only(data: dict[str, Any]) -> bool:
    step = data.get("step") or {}
    first, *rest = prompt_parts.split(step.get("prompt", ""))
    if rest:
        way = prompt_parts.way_to(2, 1 + len(rest), data["run_id"], step["instance"])
        step["prompt"], data["message"] = first, f"{way} {data['message']}"
        step["parts"] = 1 + len(rest)
    return bool(rest)


def _shorten(
    data: dict[str, Any], excess: int, originally: dict[str, int], sparing_prompt: bool = False
) -> None:
    """Shorten the largest value, descending into a list or object while one part dominates it."""
    if sparing_prompt and (step := data.get("step")) and (prompt := step.get("prompt")):
        step["prompt"] = ""
        _shorten(data, excess, originally)
        step["prompt"] = prompt
        return
    container, key, path = max(_parts(data, ""), key=_bulk)
    while inner := max(_parts(container[key], path), key=_bulk, default=None):
        is_record = isinstance(container[key], dict) and len(container[key]) <= 25
        if not is_record and 2 * _bulk(inner) < _bulk((container, key, path)):
            break
        container, key, path = inner
    value, bulk = container[key], _bulk((container, key, path))
    if not isinstance(value, str | list | dict) or len(value) < 2:
        del container[key]
        return
    originally.setdefault(
        f"{path}, {'characters' if isinstance(value, str) else 'items'}", len(value)
    )
    keep = min(len(value) - 1, int(len(value) * max(0.5, 1 - excess / bulk)))
    container[key] = dict(list(value.items())[:keep]) if isinstance(value, dict) else value[:keep]


def _parts(value: object, path: str) -> Iterator[Place]:
    if isinstance(value, dict):
        yield from ((value, key, f"{path}.{key}".lstrip(".")) for key in value)
    elif isinstance(value, list):
        yield from ((value, n, f"{path}[{n}]") for n in range(len(value)))


def _bulk(place: Place) -> int:
    return len(_encode(place[0][place[1]]))
