"""The replies of a bot's tools."""

import re
from typing import Any, Literal
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.runs.update import RunUpdate
from waypost.application.wording import in_quotes
from waypost.application.workflows import waiting
from waypost.domain.core.events import ActionClosed, RunStarted, StepSkipped
from waypost.domain.workflow.commands import Fetch
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step

Status = Literal["in_progress", "requires_confirmation", "waiting", "completed"]


class ActionReply(Struct, frozen=True, omit_defaults=True):
    status: Status
    behavior: str | None
    action: str | None
    data: dict[str, Any]
    message: str
    run_id: str | None = None
    skipped: tuple[str, ...] = ()
    priors: str | None = None
    warnings: tuple[str, ...] = ()


class CloseReply(Struct, frozen=True, kw_only=True, omit_defaults=True):
    status: Literal["completed", "failed", "waiting"]
    completed_action: str | None = None
    completed_behavior: str | None = None
    next_behavior: str | None = None
    next_action: str | None = None
    current_action: str | None = None
    waiting_for: waiting.WaitingFor | None = None
    message: str
    next_call: str
    run_id: str
    skipped: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def tool_name(bot: Process, *parts: str) -> str:
    return "_".join(map(_spelled_for_clients, (bot.name, *parts)))


def _spelled_for_clients(name: str) -> str:
    """Make a tool's name ASCII, as clients require. A checksum keeps non-ASCII names distinct."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if name.isascii():
        return plain
    return f"{plain.strip('_')}_{crc32(ascii(name).encode()):08x}".lstrip("_")


def instructions_for(bot: Process, step: Step) -> dict[str, Any]:
    data = {"instructions": step.prompt, **step.material}
    return data | {"bot_instructions": bot.instructions} if bot.instructions else data


def aside_reply(bot: Process, step: Step) -> ActionReply:
    message = f"This action needs no closing. {tool_name(bot, 'tool')} returns to the sequence."
    return ActionReply(
        "in_progress", step.stage, step.bare_name, instructions_for(bot, step), message
    )


def action_reply(update: RunUpdate[Workflow], priors: str | None) -> ActionReply:
    run, bot = update.run, update.run.definition
    if run.finished:
        message = f"{_ending(run)} {_after_the_end(update)}"
        return ActionReply(
            "completed", None, None, {"instructions": message}, message, update.run_id
        )
    step = run.current_step
    data = instructions_for(bot, step)
    if run.visit.feedback:
        data["feedback"] = run.visit.feedback
    if step.needs_confirmation:
        data["requires_confirmation"] = run.unconfirmed
    close = tool_name(bot, "close_current_action")
    message = waiting.explain(update.run_id, run, run.visit, close) or (
        f"{waiting.stop_and_ask(run, run.visit)}"
        f"{'Read data.feedback first. ' if run.visit.feedback else ''}Follow the instructions. "
        f"Call {close} only after the person has reviewed the work."
    )
    if run.unconfirmed:
        message = (
            "Ask the person to confirm that this is the right project, then call this tool again "
            'with parameters {"confirm": true}.'
        )
    status: Status = "waiting" if waiting.waiting_for(run.visit) else "in_progress"
    status = "requires_confirmation" if run.unconfirmed else status
    return ActionReply(
        status, step.stage, step.bare_name, data, message, update.run_id, _skipped(update), priors
    )


def unmet(update: RunUpdate[Workflow], asked: Fetch, new_run: bool) -> tuple[str, ...]:
    """Return warnings if the action handed out is not the one that was asked for."""
    run = update.run
    if run.finished:
        return ()
    under_way = run.position > 0 or run.visit.number > 1
    if new_run and under_way and not any(isinstance(e, RunStarted) for e in update.events):
        return ("No new run was started, as this one is open. finish_run ends it.",)
    now = run.current_step
    if asked.step in ("", now.name) and asked.stage in ("", now.stage):
        return ()
    is_gate = run.is_gate(run.visit.instance.node)
    why = "needs a person's approval first" if is_gate else "comes next instead"
    return (f"'{asked.step or asked.stage}' was not opened: '{now.name}' {why}.",)


def close_reply(update: RunUpdate[Workflow], named: str) -> CloseReply:
    run, bot = update.run, update.run.definition
    caveat = waiting.unverified(run, update.events).strip()
    reply = CloseReply(
        status="completed",
        message="",
        next_call=f"Call {tool_name(bot, 'tool')} for the instructions.",
        run_id=update.run_id,
        skipped=_skipped(update),
        warnings=(caveat,) if caveat else (),
    )
    if run.finished:
        reply = replace(reply, message=_ending(run), next_call=_after_the_end(update))
        if not (run.closed and run.reached_end):
            return reply
        last = bot.steps[run.closed.bit_length() - 1]
        message = f"Behavior '{last.stage}' complete. {reply.message}"
        if run.failed:
            message += f" Recorded as failed: {', '.join(run.named(run.failed))}."
        return replace(
            reply, completed_action=last.bare_name, completed_behavior=last.stage, message=message
        )
    now = run.current_step
    if held_up := waiting.waiting_for(run.visit):
        close = tool_name(bot, "close_current_action")
        return replace(
            reply,
            status="waiting",
            current_action=now.bare_name,
            waiting_for=held_up,
            message=waiting.explain(update.run_id, run, run.visit, close),
            next_call=f"Call {close} again.",
        )
    reply = replace(reply, next_action=now.bare_name)
    failed = None if run.routed_from is None else bot.steps[run.routed_from]
    if not update.events and not (failed and named in (failed.name, failed.bare_name)):
        message = f"Action '{named}' was already closed. The current action is '{now.bare_name}'."
        return replace(reply, completed_action=named, message=message)
    closed = next((event for event in update.events if isinstance(event, ActionClosed)), None)
    if closed is None or closed.result == "failed":
        message = f"{_failure(run)} The current action is '{now.bare_name}'."
        message += f" {waiting.stop_and_ask(run, run.visit)}".rstrip()
        return replace(reply, status="failed", message=message)
    return _transition(reply, bot.steps[bot.positions[closed.step]], now)


def _failure(run: Workflow) -> str:
    """Describe a failure. The feedback is quoted, since it is an agent's, person's or command's."""
    name, feedback = run.definition.name_at(run.last_failed), run.visit.feedback
    if not feedback:
        return f"'{name}' is recorded as failed."
    words = feedback.removeprefix(f"'{name}' failed.").strip()
    return f"'{name}' failed: {in_quotes(words)}." if words else feedback


def _transition(reply: CloseReply, done: Step, now: Step) -> CloseReply:
    reply = replace(reply, completed_action=done.bare_name)
    if done.stage == now.stage:
        message = f"Action '{done.bare_name}' marked complete. Transitioned to '{now.bare_name}'."
        return replace(reply, message=message)
    message = (
        f"Behavior '{done.stage}' complete. "
        f"Transitioned to behavior '{now.stage}', action '{now.bare_name}'."
    )
    return replace(reply, completed_behavior=done.stage, next_behavior=now.stage, message=message)


def _ending(run: Workflow) -> str:
    if run.reached_end:
        return "All behaviors complete."
    return f"{waiting.last_word(run)}The run was ended as {run.outcome}."


def _after_the_end(update: RunUpdate[Workflow]) -> str:
    tool = tool_name(update.run.definition, "tool")
    ask = f"Call finish_run with run_id '{update.run_id}' and outcome 'success' or 'failure'. "
    return ("" if update.run.outcome else ask) + (
        f'For the next piece of work, call {tool} with parameters {{"new_run": true}}.'
    )


def _skipped(update: RunUpdate[Workflow]) -> tuple[str, ...]:
    return tuple(event.step for event in update.events if isinstance(event, StepSkipped))
