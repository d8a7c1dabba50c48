"""Asking the person at a gate through the client's own dialog, where the project opts in.

Only an explicit choice or text is an answer. A client that declines, fails, times out or
accepts an empty form leaves the gate pending.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from secrets import token_hex
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.request_ids import with_own_request_id
from waypost.application.approvals.pending import Pending
from waypost.application.approvals.screen import screen
from waypost.domain.code import tree_of
from waypost.domain.core.errors import WaypostError

PATIENCE_SECONDS = 30
"""How long an older client's call waits for the dialog. Newer clients call again instead."""

MAX_SHOWN = 1_000
"""The most characters shown of a task, a prompt, a note or an output."""

FIRST_STATELESS_REVISION = "2026-07-28"

_NO_ID = (None, "")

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
    run: Callable[[str, dict[str, Any]], Awaitable[types.CallToolResult]],
    takes_request_id: bool,
) -> types.CallToolResult | types.InputRequiredResult:
    """A newer client sends the whole call again with the answer, so the call needs a request id.

    One that is made up here goes round in `requestState`. It needs no seal, since the client could
    have given any request id itself.
    """
    arguments, made_up_id = params.arguments or {}, None
    takes_forms = context.session.check_client_capability(_FORMS)
    calls_again = context.protocol_version >= FIRST_STATELESS_REVISION
    if takes_forms and calls_again and takes_request_id and arguments.get("request_id") in _NO_ID:
        made_up_id = params.request_state or f"dialog-{token_hex(12)}"
        arguments = arguments | {"request_id": made_up_id}
    result = await run(params.name, arguments)
    reply = result.structured_content or {}
    if reply.get("waiting_for") != "approval" or not takes_forms:
        return result
    answered = _once_answered(params.name, arguments, reply)
    stored_id = with_own_request_id(answered[1], app.caller).get("request_id")
    if await to_thread.run_sync(app.workspace.run_of_request, stored_id) == reply["run_id"]:
        # a repeated call, whose first attempt already got past the dialog
        return await run(*answered)
    step = (reply.get("step") or {}).get("instance")
    try:
        pending = await to_thread.run_sync(app.approvals.pending, reply["run_id"], step)
    except WaypostError:
        return result
    asked = f"{pending.run_id}:{pending.visit}:{tree_of(pending.code) or ''}"
    question, schema = screen(pending, most=MAX_SHOWN), _form(pending)
    response: object = None
    if not calls_again:
        with anyio.move_on_after(PATIENCE_SECONDS), suppress(MCPError, ValidationError):
            response = await context.session.elicit_form(question, schema)
    elif params.input_responses is None:
        form = types.ElicitRequestFormParams(message=question, requested_schema=schema)
        return types.InputRequiredResult(
            input_requests={asked: types.ElicitRequest(params=form)}, request_state=made_up_id
        )
    else:
        response = params.input_responses.get(asked)
    if not await to_thread.run_sync(_record, app, pending, response):
        return result
    return await run(*answered)


def _once_answered(
    tool: str, arguments: dict[str, Any], reply: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Build the call that follows the dialog. It is a new command, so it gets a new request id."""
    given = arguments.get("request_id")
    own_id = {"request_id": None if given in _NO_ID else f"{given!s:.190}/answered"}
    is_by_position = tool == "get_next_step" and not arguments.get("ticket")
    if "ticket" in reply and not is_by_position:
        return "get_next_step", {"ticket": reply["ticket"]} | own_id
    return tool, arguments | own_id


def _form(pending: Pending) -> dict[str, Any]:
    if not pending.asks:
        return FORM
    choice = {"enum": list(pending.options)} if pending.options else {}
    fields = {
        "answer": {"type": "string", "title": "Answer", **choice},
        "reason": {"type": "string", "title": "Comment"},
    }
    return {"type": "object", "properties": fields, "required": ["answer"]}


def _record(app: App, pending: Pending, response: object) -> bool:
    if not isinstance(response, types.ElicitResult) or response.action != "accept":
        return False
    content = response.content or {}
    value = str(content.get("answer") or "").strip() if pending.asks else None
    if not (value if pending.asks else content.get("decision") in ("approve", "reject")):
        return False
    approved = pending.asks or content["decision"] == "approve"
    reason = str(content.get("reason") or "").strip() or ("" if approved else "No reason given.")
    try:
        app.approvals.answer(pending, approved, reason, "elicitation", value=value)
    except WaypostError:
        return False
    return True
