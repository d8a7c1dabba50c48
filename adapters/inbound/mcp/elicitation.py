"""Asking the person at a gate through the client's own dialog, where the project opts in.

Only an explicit "approve" or "reject" is an answer. A client that declines, fails, times out or
accepts an empty form leaves the gate pending.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.request_ids import with_own_request_id
from waypost.application.approvals.service import Pending
from waypost.domain.core.errors import WaypostError

PATIENCE_SECONDS = 30
"""How long an older client's call stays open for the dialog. Newer clients call again instead."""

FIRST_STATELESS_REVISION = "2026-07-28"

_FORMS = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)
"""The SDK finds this in an empty `elicitation` too, which is how older clients declare forms."""

FORM = {
    "type": "object",
    "properties": {
        "decision": {"type": "string", "title": "Decision", "enum": ["approve", "reject"]},
        "reason": {"type": "string", "title": "Reason, if you reject"},
    },
    "required": ["decision"],
}


async def with_approval(
    app: App,
    context: ServerRequestContext[Any, Any],
    params: types.CallToolRequestParams,
    run: Callable[[dict[str, Any]], Awaitable[types.CallToolResult]],
) -> types.CallToolResult | types.InputRequiredResult:
    arguments = params.arguments or {}
    result = await run(arguments)
    reply = result.structured_content or {}
    takes_forms = context.session.check_client_capability(_FORMS)
    if reply.get("waiting_for") != "approval" or not takes_forms:
        return result
    answered = _once_answered(arguments)
    stored_id = with_own_request_id(answered, app.caller).get("request_id")
    if await to_thread.run_sync(app.workspace.run_of_request, stored_id) == reply["run_id"]:
        return await run(answered)  # a retry, whose first try went on past the dialog
    try:
        pending = await to_thread.run_sync(app.approvals.pending, reply["run_id"])
    except WaypostError:
        return result
    asked = f"{pending.run_id}:{pending.visit}"
    response: object = None
    if context.protocol_version < FIRST_STATELESS_REVISION:
        with anyio.move_on_after(PATIENCE_SECONDS), suppress(MCPError, ValidationError):
            response = await context.session.elicit_form(_question(pending), FORM)
    elif params.input_responses is None:
        form = types.ElicitRequestFormParams(message=_question(pending), requested_schema=FORM)
        return types.InputRequiredResult(input_requests={asked: types.ElicitRequest(params=form)})
    else:
        response = params.input_responses.get(asked)
    if not await to_thread.run_sync(_record, app, pending, response):
        return result
    return await run(answered)


def _once_answered(arguments: dict[str, Any]) -> dict[str, Any]:
    """The call that follows the dialog is a command of its own, so it needs an id of its own."""
    given = arguments.get("request_id")
    return arguments | {"request_id": None if given in (None, "") else f"{given!s:.190}/answered"}


def _question(pending: Pending) -> str:
    parts = {"Task": pending.task, "Step": pending.prompt, "The agent's note": pending.note}
    shown = [f"{label}: {text[:1_000]}" for label, text in parts.items() if text]
    return "\n\n".join([f"{pending.definition}: {pending.question}", *shown])


def _record(app: App, pending: Pending, response: object) -> bool:
    if not isinstance(response, types.ElicitResult) or response.action != "accept":
        return False
    content = response.content or {}
    if content.get("decision") not in ("approve", "reject"):
        return False
    approved = content["decision"] == "approve"
    reason = str(content.get("reason") or "").strip() or ("" if approved else "No reason given.")
    try:
        app.approvals.answer(pending, approved, reason, "elicitation")
    except WaypostError:
        return False
    return True
