"""The sentences that tell a caller what it is waiting for, in both bots and playbooks."""

import shlex
from collections.abc import Sequence
from typing import Literal

from waypost.application.wording import in_quotes, times
from waypost.domain.core.events import ActionClosed, Event
from waypost.domain.workflow.flow.following import TRIES
from waypost.domain.workflow.flow.jobs import has_job
from waypost.domain.workflow.moves.answering import is_question, options_of
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

WaitingFor = Literal["approval", "verification", "command", "permission", "timer", "workers"]


def waiting_for(visit: Visit) -> WaitingFor | None:
    """Return what a step is waiting for, or None if it is waiting for its own agent."""
    if visit.waiting:
        return "approval"
    if visit.checking or visit.deferred:
        return "verification"
    if has_job(visit):
        return "command"
    return "timer" if visit.instance.step.waits and not visit.submitted else None


def awaited(run: Workflow) -> Visit | None:
    """Pick the wait to report to a caller with no step: a person first, then waypost's own jobs."""
    visits = [*filter(None, [run.kept_check]), *run.visits()]
    for matters in (_is_answered_cap, _is_waiting, has_job, waiting_for):
        if visit := next(filter(matters, visits), None):
            return visit
    return None


def explain(run_id: str, run: Workflow, visit: Visit, call: str) -> str | None:
    """Explain why a step cannot close yet, or what was decided. `call` is the next call to make."""
    step = visit.instance.key
    match waiting_for(visit):
        case "approval":
            return (
                f"{_request(run_id, run, visit)} Never run these yourself. "
                f"Once they have answered, call {call} (with a new request_id, if any)."
            )
        case "verification" if (run.kept_check and not visit.checking) or visit.kept:
            kept = (run.kept_check or visit).instance.key
            return f"The files have changed, so waypost is checking '{kept}' again. Call {call}."
        case "verification":
            return f"Waypost is still checking '{step}'. Call {call} to get the result."
        case "command":
            return f"Waypost is still running '{step}'. Call {call} to go on."
        case "timer":
            return f"The run is pausing at '{step}'. Call {call} later, or now with wait_s."
    if visit.approval == "rejected":
        news = f"A person rejected '{step}', saying {in_quotes(visit.comment)}"
    elif visit.approval == "granted":
        news = f"A person approved {'more rounds of ' if visit.capped else ''}'{step}'"
    elif visit.check:
        news = f"The check of '{step}' has finished: {visit.check}"
    else:
        return None
    return f"{news}. Before any more work, call {call}."


def needs_permission(visit: Visit, call: str) -> str:
    return (
        f"'{visit.instance.key}' is a shell command, and this server may not run any. Ask the "
        "person to start it with --allow-verify, or with WAYPOST_ALLOW_VERIFY=1. "
        f"Then call {call}."
    )


def stop_and_ask(run: Workflow, visit: Visit) -> str:
    """Tell the agent to stop and ask, once a step with no route has failed its check a few
    times."""
    step, failures = visit.instance.step, run.failures.get(visit.instance.key, 0)
    if failures < TRIES or not (visit.feedback and step.verify) or step.routes:
        return ""
    return (
        f"'{visit.instance.key}' has now failed {times(failures)}. Stop, tell the person what you "
        "tried, and ask them how to go on. "
    )


def unkept(run: Workflow, lacks_permission: bool) -> str:
    """Explain why a run that its caller declared a success has not become one."""
    if run.kept_check:
        needs = ", which needs --allow-verify" * lacks_permission
        return (
            f"The files have changed, so '{run.kept_check.instance.key}' is being checked again"
            f"{needs}. Repeat this call (with a new request_id, if any)."
        )
    why = next((v.feedback or v.work.note for v in run.visits() if v.feedback or v.capped), "")
    return (
        f"The run is no success, as a kept check failed: {in_quotes(why or run.reason)}. "
        "get_status says how to go on."
    )


def last_word(run: Workflow) -> str:
    """Quote the reason of the person who ended a run by refusing it more rounds."""
    for visit in run.active.values():
        if visit.capped and visit.approval == "rejected":
            return f"A person rejected '{visit.instance.key}', saying {in_quotes(visit.comment)}. "
    return ""


def unverified(run: Workflow, events: Sequence[Event]) -> str:
    """A sentence for a step that closed although its check could not be run."""
    for event in events:
        if type(event) is ActionClosed and event.result == "passed":
            verify = run.definition.nodes[event.step].step.verify
            if verify and event.evidence != "verified":
                ending = run.endings.get(event.instance or event.step)
                if ending and ending.visit and ending.visit.unsettled:
                    return f"'{event.step}' is unverified: the files changed during every check. "
                return f"'{event.step}' is unverified: its command runs only with --allow-verify. "
    return ""


def _is_answered_cap(visit: Visit) -> bool:
    return visit.capped and visit.decided


def _is_waiting(visit: Visit) -> bool:
    return visit.waiting


def _request(run_id: str, run: Workflow, visit: Visit) -> str:
    step = visit.instance.key
    alone = sum(each.waiting for each in run.active.values()) == 1
    which = "" if alone else f" --step {shlex.quote(step)}"
    if is_question(visit):
        options = ", ".join(map(in_quotes, options_of(visit)))
        return (
            f"'{step}' is a question for the person. Stop, tell them what it is, and ask them to "
            f"run `waypost answer {run_id} VALUE{which}`{options and f' with one of {options}'}."
        )
    why = f"'{step}' has failed too often" if visit.capped else f"'{step}' needs approval"
    if visit.capped and run.endings[step].result == "passed":
        why = f"'{step}' has had all of its rounds"
    if visit.unsettled:
        why = f"The files changed during every check of '{step}'"
    elif visit.approved:
        why = f"The files changed after '{step}' was approved, so it needs approval again"
    return (
        f"{why}. Stop, and ask the person to run `waypost approve {run_id}{which}` or "
        f"`waypost reject {run_id}{which} --reason TEXT`."
    )
