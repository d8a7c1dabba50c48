"""Counting a run under its outcome, which may change later."""

from waypost.domain.code import Code, CodeVersion
from waypost.domain.core import events
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import END, Source
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.totals import LOOPING, Totals, count
from waypost.projections.statistics.trials import Trial


def apply(run: RunSummary, totals: Totals, trial: Trial | None, record: Record) -> None:
    """Count a run's outcome, first removing it from the one that it was counted under."""
    if run.finished:
        _count_ending(run, totals, trial, -1)
    match event := record.event:
        case events.RunFinished(outcome):
            run.finished, run.outcome, run.outcome_by = True, outcome, _source(record, event)
            run.ended_at, run.ended_on = record.at, version_of(event.code)
        case events.OutcomeSet(outcome):
            run.outcome, run.outcome_by = outcome, _source(record, event)
        case events.RunReopened():
            run.finished, run.outcome, run.outcome_by = False, None, None
    if run.finished:
        _count_ending(run, totals, trial, 1)


def version_of(code: Code | None) -> tuple[str, str | None] | None:
    return (code.tree, code.commit) if isinstance(code, CodeVersion) else None


def _source(record: Record, event: events.RunFinished | events.OutcomeSet) -> Source | None:
    """Return who set an outcome. If the event does not say, infer it from the channel."""
    if event.outcome is None or event.by:
        return event.by
    if isinstance(event, events.RunFinished) and event.by_rule:
        return "rules"
    return "person" if record.channel in ("cli", "import") else "agent"


def _count_ending(run: RunSummary, totals: Totals, trial: Trial | None, by: int) -> None:
    outcome = run.outcome or "unknown"
    totals.results.add(run, by)
    if version := totals.versions.get(run.digest):
        version.results.add(run, by)
    if trial:
        trial.add_ending(run, by)
    if run.last_step is not None:
        count(totals.last_steps, run.last_step, by)
        if run.strayed_to == END:
            totals.add_stray(run.last_step, END, by)
    if run.outcome == "abandoned" and run.stopped_at:
        totals.step(run.stopped_at).abandoned += by
    if run.outcome:
        for name, times in run.took.items():
            step = totals.step(name)
            count(step.outcomes, outcome, by)
            if times >= LOOPING:
                count(step.looping_outcomes, outcome, by)
