"""A resumed or branched session repeats another's steps. Each is counted in one run only."""

from collections.abc import Iterable, Mapping, Sequence

from waypost.application.guidance.past import PastRun
from waypost.application.guidance.stored import Stored


def without_repeats(
    runs: Sequence[PastRun], stored: Mapping[str, Stored]
) -> tuple[list[PastRun], int]:
    """Remove the copied steps from runs, and return the runs and the number removed.

    A step belongs to the run that already has it in the log, or else to the original that ended
    first.
    """
    owners = {mark: source for source, run in stored.items() for mark in run.marks}
    kept, repeats = {}, 0
    for run in sorted(runs, key=_precedence):
        kept[run.source] = run
        if run.is_part or not run.is_keyed:
            continue
        before = stored.get(run.source)
        # the log already has this run with its copied steps
        if before and before.is_of_first_readers:
            owners |= {s.key: run.source for s in run.steps if s.key and s.key not in owners}
            continue
        own = before.marks if before else frozenset()
        marks = [run.marks(n) for n in range(len(run.steps))]
        start = next((n for n, mark in enumerate(marks) if not own.isdisjoint(mark)), 0)
        places = [
            n
            for n in range(start, len(marks))
            if not own.isdisjoint(marks[n]) or _is_free(marks[n], run.source, owners)
        ]
        owners.update((run.steps[n].key, run.source) for n in places if run.steps[n].key)
        repeats += len(run.steps) - len(places)
        kept[run.source] = run.only(places)
    return [kept[run.source] for run in runs if kept[run.source].steps], repeats


def _is_free(marks: Iterable[object], source: str, owners: Mapping[object, str]) -> bool:
    return all(owners.get(mark, source) == source for mark in marks)


def _precedence(run: PastRun) -> tuple[bool, float, int]:
    return run.is_branch, run.times[-1].timestamp() if run.times else 0.0, len(run.steps)
