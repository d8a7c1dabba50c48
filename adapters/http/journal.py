"""The server's log: one JSON line for each call. It holds no arguments, replies or tokens."""

import logging
from typing import Any

from mcp import types

from waypost.adapters.bootstrap import App
from waypost.adapters.diagnostics import logger

LONGEST = 100


def log_call(
    app: App, tool: str, arguments: dict[str, Any], result: types.CallToolResult, seconds: float
) -> None:
    reply = result.structured_content or {}
    run_id = reply.get("run_id") or arguments.get("run_id")
    facts = {
        "tool": tool[:LONGEST],
        "actor": app.caller.actor,
        "run_id": run_id[:LONGEST] if isinstance(run_id, str) else None,
        "ms": round(seconds * 1000, 1),
    }
    if not result.is_error:
        logger().info("call", **facts)
    elif reply.get("error") in ("Store unavailable", "Damaged run"):
        logger().error("call", **facts, error=reply["error"], message=reply.get("message"))
    else:
        logger().warning("call", **facts, error=reply.get("error"))


class _AsJson(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logger().log(
            record.levelno, record.getMessage(), source=record.name, exc_info=record.exc_info
        )


def adopt_library_logs() -> None:
    """Have the warnings of uvicorn and the SDK come out in the same form as ours."""
    logging.basicConfig(level=logging.WARNING, handlers=[_AsJson()], force=True)
