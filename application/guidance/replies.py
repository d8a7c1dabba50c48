"""The replies of a guided run."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.runs.replies import NextCall, ask_outcome
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.events import RecommendationFollowed, Verdict
from waypost.domain.core.vocabulary import END, Mode
from waypost.domain.guided.catalog import ActionType
from waypost.domain.guided.commands import Odds
from waypost.domain.guided.events import Source
from waypost.domain.guided.state import GuidedRun
from waypost.projections.statistics.intervals import Interval, rate

CORRELATION = (
    "run_success_rate is how often runs that took a step succeeded: a correlation, not an effect."
)
RULES = {
    Mode.OBSERVE: "Name each step with one of these types or one of your own.",
    Mode.ADVISE: "Name each step with one of these types, or one of your own if none fits. "
    "Recommendations are advice, and every tool stays available.",
    Mode.ENFORCE: "Each step must be of a type that the last one suggests (any type where it "
    "suggests none), and may use only that type's tools.",
}


class Likely(Struct, frozen=True):
    action: str
    probability: float
    interval: Interval
    observations: int
    out_of: int
    run_success_rate: float | None
    runs_with_outcome: int


class Advice(Struct, frozen=True, kw_only=True):
    run_id: str
    recommended: list[str]
    source: Source | None
    """Whether the catalog or history chose `recommended`."""

    priors: list[Likely]
    message: str
    next_call: NextCall


class Started(Advice, frozen=True, kw_only=True):
    mode: Mode
    action_types: list[ActionType]


class Reported(Advice, frozen=True, kw_only=True):
    followed: bool | None
    warning: str | None
    finished: bool


def started(update: RunUpdate[GuidedRun], odds: Sequence[Odds]) -> Started:
    run, odds = update.run, _possible(update.run, odds)
    return Started(
        run_id=update.run_id,
        recommended=list(run.recommended),
        source=run.source if run.recommended else None,
        priors=_likely(odds),
        message=_sentences(RULES[run.mode], advice(run), _caveat(odds)),
        next_call=next_report(update.run_id),
        mode=run.mode,
        action_types=shown_types(run),
    )


def reported(update: RunUpdate[GuidedRun], odds: Sequence[Odds]) -> Reported:
    run, odds = update.run, _possible(update.run, odds)
    verdict = next((event for event in update.events if isinstance(event, Verdict)), None)
    recommended = [] if run.finished else list(run.recommended)
    return Reported(
        run_id=update.run_id,
        recommended=recommended,
        source=run.source if recommended else None,
        priors=_likely(odds),
        message="The run is over." if run.finished else _sentences(advice(run), _caveat(odds)),
        next_call=ask_outcome(update.run_id) if run.finished else next_report(update.run_id),
        followed=None if verdict is None else isinstance(verdict, RecommendationFollowed),
        warning=warning(run),
        finished=run.finished,
    )


def advice(run: GuidedRun) -> str:
    return _sentences(
        run.last and f"Your last action was [{run.last}].",
        f"Recommended next: [{', '.join(run.recommended)}]." if run.recommended else "",
        "That is learned from earlier runs." if run.source == "learned" else "",
    )


def warning(run: GuidedRun) -> str | None:
    return None if run.mode is Mode.OBSERVE or run.finished else run.loops.warning


def shown_types(run: GuidedRun) -> list[ActionType]:
    types = run.definition.action_types
    return [replace(t, suggested_next=[]) if run.mode is Mode.OBSERVE else t for t in types]


def next_report(run_id: str) -> NextCall:
    when = "after each step, with its action_type; add is_done with the last"
    return NextCall("report_action", {"run_id": run_id}, when)


def _possible(run: GuidedRun, odds: Sequence[Odds]) -> Sequence[Odds]:
    """Drop the steps that `enforce` would refuse, however likely they are."""
    if run.mode is not Mode.ENFORCE:
        return odds
    allowed = {END, *run.allowed}
    return [each for each in odds if each.action in allowed]


def _likely(odds: Sequence[Odds]) -> list[Likely]:
    return [
        Likely(
            each.action,
            each.probability,
            each.interval,
            each.observations,
            each.out_of,
            rate(each.succeeded, each.judged),
            each.judged,
        )
        for each in odds
    ]


def _caveat(odds: Sequence[Odds]) -> str:
    return CORRELATION if any(each.judged for each in odds) else ""


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
