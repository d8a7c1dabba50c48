"""The server's log: one JSON line for each call. It holds no arguments, replies or tokens."""

import logging
from asyncio import CancelledError
from collections.abc import Callable
from threading import get_ident
from time import perf_counter
from typing import Any

from mcp import types
from mcp.server import transport_security

from waypost.adapters.inbound.diagnostics import logger
from waypost.adapters.inbound.http.rate import RateLimit
from waypost.application.caller import Caller

MAX_LENGTH = 100

Facts = dict[str, object]


class Journal:
    def __init__(self) -> None:
        self._by_thread: dict[int, Facts] = {}

    def under_way(self) -> list[Facts]:
        """The calls that have not returned, whether or not their clients are still there."""
        return list(self._by_thread.copy().values())

    def log_call(
        self,
        caller: Caller,
        tool: str,
        arguments: dict[str, Any],
        work: Callable[[], types.CallToolResult],
    ) -> types.CallToolResult:
        facts: Facts = {
            "tool": tool[:MAX_LENGTH],
            "actor": caller.actor,
            "run_id": _run_id(arguments),
        }
        self._by_thread[get_ident()] = facts
        began = perf_counter()
        try:
            result = work()
        finally:
            del self._by_thread[get_ident()]
        reply = result.structured_content or {}
        ms = round((perf_counter() - began) * 1000, 1)
        line = facts | {"run_id": _run_id(reply) or facts["run_id"], "ms": ms}
        if not result.is_error:
            logger().info("call", **line)
        elif reply.get("error") in ("Store unavailable", "Damaged run"):
            logger().error("call", **line, error=reply["error"], message=reply.get("message"))
        else:
            logger().warning("call", **line, error=reply.get("error"))
        return result


def _run_id(values: dict[str, Any]) -> str | None:
    run_id = values.get("run_id")
    return run_id[:MAX_LENGTH] if isinstance(run_id, str) else None


class _AsJson(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[0] is CancelledError:
            return  # a call cut off by shutdown, which the last line names
        logger().log(
            record.levelno, record.getMessage(), source=record.name, exc_info=record.exc_info
        )


def adopt_library_logs() -> None:
    """Make the warnings of uvicorn and the SDK use the same format as ours."""
    logging.basicConfig(level=logging.WARNING, handlers=[_AsJson()], force=True)
    # Anyone can cause these without a token, and must not flood the log.
    rate = RateLimit(1)
    logging.getLogger(transport_security.__name__).addFilter(lambda line: rate.allows(line.msg))
