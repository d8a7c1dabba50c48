"""Counting a run's transitions from step to step, and the step at which it now is."""

from waypost.domain.core.events import ActionClosed
from waypost.domain.core.vocabulary import START, last_of
from waypost.projections.runs.summary import RunSummary
from waypost.projections.statistics.totals import Totals


def count_path(run: RunSummary, totals: Totals, closed: ActionClosed) -> None:
    """Count a transition. It is a departure if the run's own version of the definition says so."""
    before = run.last_step if closed.after is None else last_of(closed.after)
    totals.add_path(before, closed.step)
    if run.strayed_to is not None and (closed.after is None or run.strayed_to == closed.step):
        run.strayed_to = None
        totals.add_stray(before or START, closed.step)
    if run.led_to:
        take_one(run.led_to, closed.step)


def count_standing(run: RunSummary, totals: Totals) -> None:
    was, now = run.counted_at, run.standing
    if was != now:
        run.counted_at = now
        if was:
            _stand(totals, was, -1)
        if now:
            _stand(totals, now, 1)


def _stand(totals: Totals, standing: tuple[str, bool], by: int) -> None:
    step = totals.step(standing[0])
    if standing[1]:
        step.in_hand += by
    else:
        step.last_done += by


def take_one(counts: dict[str, int], name: str) -> bool:
    had = counts.pop(name, 0)
    if had > 1:
        counts[name] = had - 1
    return had > 0
