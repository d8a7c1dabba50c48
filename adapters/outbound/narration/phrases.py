"""Events as sentences. They hold users' text as it is, so whoever shows one must escape it."""

import re

from waypost.adapters.outbound.narration.own_events import words_for
from waypost.application.wording import duration, one_line
from waypost.domain.core import events
from waypost.domain.core.events import Event
from waypost.domain.core.vocabulary import END

QUOTED = 200
"""The most characters of a note or a reason that a sentence repeats."""

_RULES = re.compile(r"[-=_*]{10,}")
"""Lines drawn across a program's output, which would fill a short quotation of it."""

_ENDINGS = {"success": " as a success", "failure": " as a failure", "abandoned": " as abandoned"}


def phrase(event: Event) -> str:
    """What happened, on one line, without the time or the actor."""
    text = _of_step(event) or _of_run(event) or _saying(*words_for(event))
    return one_line(text, 3 * QUOTED)


def _of_step(event: Event) -> str | None:
    match event:
        case events.ActionOpened(step, missing, feedback):
            lacking = f" without {', '.join(missing)}" if missing else ""
            return _saying(f"Opened '{step}'{lacking}", feedback)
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
        case events.ApprovalRequested(step, why, note):
            cause = "to approve" if why == "gate" else "to allow more rounds of"
            return _saying(f"Waited for a person {cause} '{step}'", note)
        case events.ApprovalGranted(step, via):
            return f"Approved '{step}' (by {via})"
        case events.ApprovalRejected(step, via, reason):
            return _saying(f"Rejected '{step}' (by {via})", reason)
        case events.ToolObserved(step, tool, failed):
            return f"Used {tool} during '{step}'{', which failed' if failed else ''}"
    return None


def _of_run(event: Event) -> str | None:
    match event:
        case events.DefinitionPinned(definition, kind, digest):
            return f"Pinned version {digest[:8]} of the {kind} '{definition}'"
        case events.RunStarted(definition, kind, _, mode, task):
            return _saying(f"Started the {kind} '{definition}' under {mode}", task)
        case events.RunFinished(outcome, reason):
            return _saying(f"Finished{_ENDINGS.get(outcome or '', '')}", reason)
        case events.OutcomeSet(outcome, reason):
            return _saying(f"Recorded the run{_ENDINGS[outcome]}", reason)
        case events.RunReopened():
            return "Reopened the run"
        case events.RunPaused(reason):
            return _saying("Paused", reason)
        case events.RunResumed():
            return "Resumed"
        case events.RunErased():
            return "Erased the run's personal data"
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
        f"{closed.retries + 1} tries" if closed.retries else "",
        "" if closed.instructions_fetched else "instructions never fetched",
    ]
    return [fact for fact in facts if fact]


def _place(step: str) -> str:
    return "the end" if step == END else f"'{step}'"


def _saying(what: str, words: str) -> str:
    quoted = one_line(_RULES.sub(" ", words), QUOTED)
    return f"{what}: {quoted}" if quoted else what
