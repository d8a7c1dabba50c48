"""What each event adds to its run's summary and to its definition's totals."""

from collections.abc import Callable
from typing import Any

from waypost.domain.core import events
from waypost.domain.core.vocabulary import END
from waypost.projections.runs.summary import RunSummary
from waypost.projections.runs.visits import Visit
from waypost.projections.statistics import habits, moves
from waypost.projections.statistics.totals import MAX_REASONS, Totals, count


def _done(run: RunSummary, totals: Totals, visit: Visit, closed: events.ActionClosed) -> None:
    name = visit.step
    step = totals.step(name)
    step.add_close(closed, visit.elapsed_ms, visit.left_open)
    if visit.round > run.took.get(name, 0):  # another item of a loop is not another round
        step.add_round(count(run.took, name))
    if visit.result == "failed":
        step.setbacks += not visit.failures_before
    elif visit.failures_before:
        step.add_fix(visit.failures_before)
    moves.count_path(run, totals, closed)
    run.last_step = name
    run.done += 1
    if visit.round > 1:
        run.redone += 1
    if run.work or closed.does:
        run.work = run.work or habits.Work(spent=habits.spent_on(run.cost, run.done - 1))
        habits.apply(run.work, totals.habits, closed)
    if closed.cost:
        run.cost = closed.cost + run.cost
    run.worked_ms += visit.working_ms or 0.0
    for tally in totals.tallies(run.digest, run.visits.last_at):
        tally.done += 1


def _skipped(run: RunSummary, totals: Totals, visit: Visit, skipped: events.StepSkipped) -> None:
    step = totals.step(visit.step)
    step.add_skip(skipped)
    if not visit.handed_out:
        step.add_arrival(skipped.missing)
    run.skipped += 1
    for tally in totals.tallies(run.digest, run.visits.last_at):
        tally.skipped += 1


def _opened(run: RunSummary, totals: Totals, opened: events.ActionOpened) -> None:
    totals.step(opened.step).add_arrival(opened.missing)


def _followed(run: RunSummary, totals: Totals, verdict: events.RecommendationFollowed) -> None:
    run.eligible += 1
    run.followed += 1
    totals.eligible += 1
    totals.followed += 1
    if not verdict.shown:
        totals.never_shown += 1
    if verdict.taken != END:
        count(run.led_to, verdict.taken)
        step = totals.step(verdict.taken)
        step.eligible += 1
        step.followed += 1
    for tally in totals.tallies(run.digest, run.visits.last_at):
        tally.eligible += 1
        tally.followed += 1


def _ignored(run: RunSummary, totals: Totals, verdict: events.RecommendationIgnored) -> None:
    """Count an ignored recommendation against the step that was recommended.

    Leaving a step undone cancels having gone to it, so for that step the two are one verdict.
    """
    run.eligible += 1
    run.strayed_to = verdict.taken
    totals.eligible += 1
    if not verdict.shown:
        totals.never_shown += 1
    if verdict.recommended and (name := verdict.recommended[0]) != END:
        step = totals.step(name)
        if moves.take_one(run.led_to, name):
            step.followed -= 1
        else:
            step.eligible += 1
        count(step.instead, verdict.taken, most=MAX_REASONS)
    for tally in totals.tallies(run.digest, run.visits.last_at):
        tally.eligible += 1


def _asked(run: RunSummary, totals: Totals, asked: events.ApprovalRequested) -> None:
    totals.step(asked.step).capped += asked.why == "cap"


def _answered(
    run: RunSummary, totals: Totals, answer: events.ApprovalGranted | events.ApprovalRejected
) -> None:
    step = totals.step(answer.step)
    step.approvals.add(run.visits.last_wait_ms)
    step.rejected += type(answer) is events.ApprovalRejected


def _refused(run: RunSummary, totals: Totals, refused: events.DepartureRefused) -> None:
    totals.refused += 1
    if refused.paid:
        _paid(run, totals, refused.paid)


def _model_failed(run: RunSummary, totals: Totals, failed: events.ModelFailed) -> None:
    _paid(run, totals, failed.paid)


def _paid(run: RunSummary, totals: Totals, paid: events.Paid) -> None:
    totals.add_refused_turn(paid)
    if paid.cost and not run.finished:
        run.cost = paid.cost + run.cost


def _erased(run: RunSummary, totals: Totals, erased: events.RunErased) -> None:
    run.erased = True


VISIT_COUNTS: dict[type[events.Event], Callable[[RunSummary, Totals, Visit, Any], None]] = {
    events.ActionClosed: _done,
    events.StepSkipped: _skipped,
}
"""By the event that ended the visit."""

COUNTS: dict[type[events.Event], Callable[[RunSummary, Totals, Any], None]] = {
    events.ActionOpened: _opened,
    events.RecommendationFollowed: _followed,
    events.RecommendationIgnored: _ignored,
    events.ApprovalRequested: _asked,
    events.ApprovalGranted: _answered,
    events.ApprovalRejected: _answered,
    events.DepartureRefused: _refused,
    events.ModelFailed: _model_failed,
    events.RunErased: _erased,
}
