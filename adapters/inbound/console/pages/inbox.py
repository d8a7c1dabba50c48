"""What waits for a person, and answering it."""

import re
from collections.abc import Mapping
from typing import cast

from starlette.responses import PlainTextResponse, Response

from waypost.adapters.inbound.console import patches
from waypost.adapters.inbound.console.going_on import what_follows
from waypost.adapters.inbound.console.links import url
from waypost.adapters.inbound.console.page import Call, Page, View, see
from waypost.application.approvals import inbox
from waypost.application.approvals.inbox import Queue, Shown, Waiting
from waypost.application.approvals.screen import SINCE, verdict_on
from waypost.application.wording import harmless
from waypost.domain.code import tree_of
from waypost.domain.core.errors import InvalidInput, Refused, WaypostError

DID = ("approved", "rejected", "answered", "stale")


def first(call: Call) -> View:
    view = _list(call)
    if view.values["did"]:
        view.values["then"] = what_follows(call.app, call.query.get("run", ""))
    queue = cast(Queue, view.values["queue"])
    return _with_question(call, view, queue.items[0]) if queue.items else view


def one(call: Call) -> View | Response:
    """Show one request. With `asked`, only tell an open page whether its question is still
    current."""
    workspace = call.app.workspace
    run_id, instance = workspace.runs.resolve(call.path["run"]), call.query.get("step")
    view = _list(call, chosen=True)
    if call.query.get("asked"):
        shown = _shown(call)
        why = inbox.why_outdated(workspace, shown) if shown.version else ""
        view.values.update(outdated=why, run_id=run_id, selected=(run_id, instance or ""))
        return view
    if waits := inbox.waiting_at(workspace, run_id, instance):
        return _with_question(call, view, waits[0])
    return see(url("runs", run_id, did="nothing"))


def answer(call: Call) -> View | Response:
    app, shown, form = call.app, _shown(call), call.form
    try:
        approved, value = _given(form)
        decision = inbox.answer_as_shown(
            app.workspace, app.approvals, shown, approved, form.get("reason", "").strip(), value
        )
    except (Refused, InvalidInput) as error:
        view = View("inbox.html", _list(call, chosen=True).values, 409)
        view.values.update(refusal=error.message, typed=form, run_id=shown.run_id)
        waits = inbox.waiting_at(app.workspace, shown.run_id, shown.instance)
        return _with_question(call, view, waits[0]) if waits else view
    did = "rejected" if not decision.approved else "answered" if decision.answer else "approved"
    return see(url(did="stale" if decision.stale else did, run=shown.run_id))


def patch(call: Call) -> Response:
    pending = call.app.approvals.pending(call.path["run"], call.query.get("step"))
    if tree_of(pending.code) != call.query.get("tree"):
        raise Refused("Files changed", "The files have changed. Open the question again.")
    return PlainTextResponse(harmless(call.app.approvals.patch(pending)).encode(errors="replace"))


def _given(form: Mapping[str, str]) -> tuple[bool, str | int | None]:
    """Read the answer from a form. Options are sent by index, as a page cannot hold every
    character."""
    does = form.get("does", "")
    if option := re.fullmatch(r"option-([0-9]{1,6})", does):
        return True, int(option[1])
    if does == "reject":
        return False, None
    if does != "approve":
        raise InvalidInput("Invalid form", "The form does not say what the answer is.")
    if "value" in form and not form["value"].strip():
        raise InvalidInput("Invalid form", "The answer is empty.")
    return True, form["value"].strip() if "value" in form else None


def _shown(call: Call) -> Shown:
    run_id, query = call.app.workspace.runs.resolve(call.path["run"]), call.query
    return Shown(run_id, query.get("step", ""), call.number("asked") or 0, query.get("tree", ""))


def _list(call: Call, chosen: bool = False) -> View:
    page, workspace = call.number("page") or 1, call.app.workspace
    page = min(page, max(1, -(-inbox.count(workspace) // inbox.PAGE)))
    values = {
        "queue": inbox.queue(workspace, skip=(page - 1) * inbox.PAGE),
        "page": page,
        "size": inbox.PAGE,
        "chosen": chosen,
        "did": "" if chosen else call.choice("did", DID),
        "run_id": call.query.get("run", ""),
        "typed": {},
    }
    return View("inbox.html", values)


def _with_question(call: Call, view: View, waiting: Waiting) -> View:
    """Add the question. It is read after the wait, so a change in between gets the answer
    refused."""
    wait, approvals = waiting.wait, call.app.approvals
    view.values.update(item=waiting, selected=(wait.run_id, wait.instance), trouble="")
    if wait.why == "paused":
        return view
    try:
        pending = approvals.pending(wait.run_id, wait.instance)
        diff = patches.parse(approvals.patch(pending))
    except WaypostError as error:  # one damaged run must not hide the others
        view.values.update(trouble=error.message)
        return view
    view.values.update(
        pending=pending, patch=diff, tree=tree_of(pending.code), verdict_on=verdict_on, SINCE=SINCE
    )
    return view


PAGES = [
    Page("/", first, tab=(1, "Inbox")),
    Page("/inbox/{run}", one),
    Page("/inbox/{run}/answer", answer, "POST"),
    Page("/inbox/{run}/patch", patch),
]
