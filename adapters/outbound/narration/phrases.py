"""Events as sentences. They contain users' text unescaped, so the caller must escape them."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from waypost.adapters.outbound.narration.own_events import words_for
from waypost.application.wording import duration, in_quotes, money, one_line, uncoloured
from waypost.domain.code import tree_of
from waypost.domain.core import events
from waypost.domain.core.events import Event
from waypost.domain.core.vocabulary import END

QUOTED = 200
"""The most characters of a note or a reason that a sentence repeats."""

_RULES = re.compile(r"[-=_*]{10,}")
"""Lines drawn across a program's output, which would fill a short quotation of it."""

_ASKED = {
    "gate": "to approve",
    "cap": "to allow more rounds of",
    "unsettled": "since the files changed during every check of",
}
_WAYS = {
    "terminal": "at a terminal",
    "flag": "with --yes",
    "elicitation": "in the client's dialog",
    "api": "through the API",
    "console": "in the console",
}
_ENDINGS = {"success": " as a success", "failure": " as a failure", "abandoned": " as abandoned"}


class Phrase(NamedTuple):
    what: str
    words: str = ""
    """The full text from a user or a program that goes with it."""

    def __str__(self) -> str:
        quoted = one_line(_RULES.sub(" ", uncoloured(self.words)), QUOTED)
        return one_line(f"{self.what}: {quoted}" if quoted else self.what, 3 * QUOTED)


def phrase(event: Event) -> str:
    """What happened, on one line, without the time or the actor."""
    return str(phrase_of(event))


def phrase_of(event: Event, actor: str = "") -> Phrase:
    """Describe an event. `actor` is named only where a person answered."""
    if instance := getattr(event, "instance", "") if hasattr(event, "step") else "":
        event = replace(event, step=instance)
    told = _of_step(event) or _of_work(event) or _of_run(event) or Phrase(*words_for(event))
    what, words = Phrase(told) if isinstance(told, str) else told
    if isinstance(event, events.ApprovalGranted | events.ApprovalRejected):
        what += f" (by {one_line(actor) or 'a person'}, {_WAYS[event.via]})"
    tree = tree_of(getattr(event, "code", None))
    return Phrase(f"{what} [tree {tree[:8]}]" if tree else what, words)


def _of_step(event: Event) -> Phrase | str | None:
    match event:
        case events.ActionOpened(step, missing, feedback, holder=holder):
            lacking = f" without {', '.join(missing)}" if missing else ""
            worker = f" for {in_quotes(holder.worker)}" if holder and holder.worker else ""
            return _saying(
                f"{'Claimed' if holder else 'Opened'} '{step}'{worker}{lacking}", feedback
            )
        case events.ActionClosed(step, result, _, note):
            verb = "Passed" if result == "passed" else "Failed"
            return _saying(f"{verb} '{step}' ({', '.join(_facts(event))})", note)
        case events.StepSkipped(step, reason, by):
            return _saying(f"Skipped '{step}' by {'rule' if by == 'rule' else 'choice'}", reason)
        case events.BehaviorCompleted(stage):
            return f"Completed the stage '{stage}'"
        case events.RecommendationFollowed(_, taken):
            return f"Went to {_place(taken)}, as recommended"
        case events.RecommendationIgnored(recommended, taken, shown):
            instead = " or ".join(map(_place, recommended))
            unseen = "" if shown else ", which was never shown"
            return f"Went to {_place(taken)} instead of {instead}{unseen}"
        case events.DepartureRefused(_, message):
            return _saying("Refused", message)
        case events.ModelFailed(reason, paid):
            cost = money(paid.cost.usd if paid.cost else None)
            return _saying(f"Got no answer from the model (cost {cost})", reason)
        case events.ApprovalRequested(step, why, note):
            return _saying(f"Waited for a person {_ASKED[why]} '{step}'", note)
        case events.ApprovalStale(step):
            return f"The approval of '{step}' is stale, as the files have changed"
        case events.ApprovalGranted(step, answer=answer) if answer:
            return _saying(f"Answered '{step}'", answer)
        case events.ApprovalGranted(step, comment=comment):
            return _saying(f"Approved '{step}'", comment)
        case events.ApprovalRejected(step, _, reason):
            return _saying(f"Rejected '{step}'", reason)
        case events.ToolObserved(step, tool, failed):
            return f"Used {tool} during '{step}'{', which failed' if failed else ''}"
    return None


def _of_work(event: Event) -> Phrase | str | None:
    match event:
        case events.StepWithdrawn(step, reason):
            return _saying(f"Called off '{step}'", reason)
        case events.LeaseRenewed(step):
            return f"Renewed the claim on '{step}'"
        case events.CommandStarted("", again=again):
            return "Started the outcome command" + " again, as it had been cut short" * again
        case events.CommandStarted(step, again=True):
            return f"Started the command of '{step}' again, as it had been cut short"
        case events.CommandStarted(step):
            return f"Started the command of '{step}'"
        case events.TimerSet(step, _, seconds, pause):
            time = duration(seconds * 1000)
            return f"Paused at '{step}' for {time}" if pause else f"Gave '{step}' {time}"
        case events.TimerEnded(step, _, fired):
            return f"The time for '{step}' ran out" if fired else f"Stopped the clock of '{step}'"
    return None


def _of_run(event: Event) -> Phrase | str | None:
    match event:
        case events.DefinitionPinned(definition, kind, digest):
            return f"Pinned version {digest[:8]} of the {kind} '{definition}'"
        case events.RunStarted(definition, kind, _, mode, task, draw=draw):
            arm = f", drawing the {draw.arm} arm" if draw else ""
            return _saying(f"Started the {kind} '{definition}' under {mode}{arm}", task)
        case events.RunFinished(outcome, reason):
            return _saying(f"Finished{_ENDINGS.get(outcome or '', '')}", reason)
        case events.OutcomeSet(outcome, reason, by):
            judge = ", by its outcome command" * (by == "command")
            return _saying(f"Recorded the run{_ENDINGS[outcome]}{judge}", reason)
        case events.OutcomeCheckStarted(claimed):
            claim = f", which the agent called a {claimed}" if claimed else ""
            return f"Began to judge the run{claim}"
        case events.OutcomeCheckFinished(result, output):
            return _saying(
                f"The outcome command {result.replace('unverified', 'was not run')}", output
            )
        case events.ExperimentStarted(definition, number, current, variant):
            return f"Started experiment {number} on '{definition}': {current[:8]} or {variant[:8]}"
        case events.ExperimentStopped(definition, number, adopted):
            return f"Stopped experiment {number} on '{definition}'" + " and adopted it" * adopted
        case events.RunReopened():
            return "Reopened the run"
        case events.RunPaused(events.LACKS_PERMISSION, step) if step:
            return f"Paused '{step}', whose command needs a server with --allow-verify"
        case events.RunPaused(reason):
            return _saying("Paused", reason)
        case events.RunResumed():
            return "Resumed"
        case events.RunErased():
            return "Erased the run's personal data"
        case events.SessionJoined(session, instance) if instance:
            return f"The agent's session {session} took '{instance}'"
        case events.SessionJoined(session):
            return f"Joined by the agent's session {session}"
        case events.RequestAcknowledged():
            return "Answered a call that changed nothing"
        case events.Unreadable(topic, why):
            return _saying(f"A damaged event ({topic})", why)
    return None


def _facts(closed: events.ActionClosed) -> list[str]:
    usd = closed.cost and closed.cost.usd
    facts = [
        closed.evidence,
        closed.tool and f"with {closed.tool}",
        "" if closed.duration_ms is None else duration(closed.duration_ms),
        "" if usd is None else f"${usd:.4f}",
        f"exit {closed.exit_code}" if closed.exit_code else "",
        f"{closed.retries + 1} tries" if closed.retries else "",
        "" if closed.instructions_fetched else "instructions never fetched",
    ]
    return [fact for fact in facts if fact]


def _place(step: str) -> str:
    return "the end" if step == END else f"'{step}'"


def _saying(what: str, words: str) -> Phrase:
    return Phrase(what, words)
