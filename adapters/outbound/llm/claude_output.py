"""What the `claude` program prints, and how much of the cost in it belongs to the last turn."""

import re
from typing import Any

import msgspec
from msgspec import Struct, field

from waypost.application.guidance.provider import ProviderError, Usage

FIRST_WITH_RUNNING_TOTAL = (2, 1, 277)
"""From this version a resumed session reports its cost so far. `usage` is still the call's own."""


class _Tokens(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _ModelTokens(Struct, rename="camel"):
    output_tokens: int = 0


class _Denial(Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class Result(Struct):
    subtype: str = "success"
    is_error: bool = False
    result: str | None = None
    errors: list[Any] = []
    stop_reason: str | None = None
    structured_output: dict[str, Any] | None = None
    session_id: str | None = None
    total_cost_usd: float | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    usage: _Tokens | None = None
    permission_denials: list[_Denial] = []
    by_model: dict[str, _ModelTokens] | None = field(default=None, name="modelUsage")
    """Covers the same calls as `total_cost_usd`."""


def read_result(code: int | None, out: bytes, err: bytes) -> tuple[Result, str]:
    """The result, and why it is not an answer if it is not. It may have a cost either way."""
    printed = (err.strip() or out.strip())[-500:].decode(errors="replace") or "it printed nothing"
    try:
        reply = msgspec.convert(_last_result(msgspec.json.decode(out)), Result)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        what = f"exited with code {code}" if code else "did not print a JSON result"
        raise ProviderError(f"claude {what}: {printed.rstrip('.')}.") from error
    return reply, _fault(reply, code, printed)


def _fault(reply: Result, code: int | None, printed: str) -> str:
    why = ("; ".join(map(str, reply.errors)) or reply.result or printed)[:500].rstrip(".")
    if reply.stop_reason == "refusal":
        return f"The model refused to answer: {why}."
    if code or reply.is_error or reply.subtype != "success":
        kind = f"exit code {code}" if reply.subtype == "success" else reply.subtype
        return f"claude failed ({kind}): {why}."
    if reply.structured_output is None and reply.stop_reason == "max_tokens":
        return "The model ran out of tokens before its reply was whole."
    if reply.structured_output is None and not (reply.result or "").strip():
        return "claude's result is empty."
    return ""


def may_continue(earlier: Result, reply: Result) -> bool:
    """Whether a cost can include an earlier one. A session that saved no total starts from 0."""
    if (reply.total_cost_usd or 0) <= (earlier.total_cost_usd or 0):
        return False
    own = (reply.usage and reply.usage.output_tokens) or 0
    return not reply.by_model or _all_output(reply) >= _all_output(earlier) + own


def keeps_running_total(version: bytes) -> bool:
    """Decide from the output of `claude --version`. An unreadable version is taken as current."""
    found = re.search(rb"(\d+)\.(\d+)\.(\d+) \(Claude Code\)", version)
    return not found or tuple(map(int, found.groups())) >= FIRST_WITH_RUNNING_TOTAL


def usage_of(reply: Result, counted_usd: float) -> Usage:
    used, total = reply.usage or _Tokens(), reply.total_cost_usd
    cached = (used.cache_read_input_tokens or 0) + (used.cache_creation_input_tokens or 0)
    return Usage(
        reply.cost_usd if total is None else round(total - counted_usd, 12),
        reply.duration_ms,
        None if used.input_tokens is None else used.input_tokens + cached,
        used.output_tokens,
    )


def _last_result(printed: object) -> object:
    """Find the result. With `verbose` in the user's settings, it is in an array of all messages."""
    if not isinstance(printed, list):
        return printed
    messages = (each for each in reversed(printed) if isinstance(each, dict))
    return next((each for each in messages if each.get("type") == "result"), None)


def _all_output(reply: Result) -> int:
    return sum(model.output_tokens for model in (reply.by_model or {}).values())
