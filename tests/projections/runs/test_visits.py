"""Visits that overlap and repeat. Times are in minutes."""

from tests.fixtures.histories import MONDAY
from waypost.domain.core import events as e
from waypost.domain.core.record import Recorded
from waypost.projections.runs.visits import MILLISECOND, Visits

MINUTE = 60_000


def opened(instance):
    return e.ActionOpened(instance.partition("[")[0], instance=instance)


def closed(instance, result="passed", attempt=1):
    step = instance.partition("[")[0]
    return e.ActionClosed(step, result, "claimed", instance=instance, attempt=attempt)


def fold(*timed):
    visits, ended = Visits(MONDAY), []
    for minute, event in timed:
        at = MONDAY + minute * MINUTE * MILLISECOND
        ended += visits.apply(Recorded("", at, "ann", "api", event))
    return visits, ended


def worked(ended):
    return [(v.instance, v.result, v.working_ms and v.working_ms / MINUTE) for v in ended]


def test_overlapping_steps_are_each_timed_from_their_own_start():
    visits, ended = fold(
        (0, opened("code[1]")), (1, opened("code[2]")), (2, opened("docs")),
        (4, closed("code[2]")), (9, closed("code[1]", "failed")),
    )  # fmt: skip
    assert worked(ended) == [("code[2]", "passed", 3), ("code[1]", "failed", 9)]
    assert ({visit.step for visit in ended}, visits.current_step) == ({"code"}, "docs")


def test_rounds_and_failures_are_counted_for_each_instance():
    tries = [("t[1]", "failed"), ("t[2]", "passed"), ("t[1]", "failed", 2)]
    tries += [("t[1]", "passed", 3), ("t[1]", "passed", 4)]
    _, ended = fold(*[(0, event) for each in tries for event in (opened(each[0]), closed(*each))])
    counts = [(visit.round, visit.failures_before) for visit in ended]
    assert counts == [(1, 0), (1, 0), (2, 1), (3, 2), (4, 0)]


def test_a_wait_for_approval_belongs_to_its_own_instance():
    before = [
        (0, opened("ship[1]")), (0, opened("ship[2]")),
        (2, e.ApprovalRequested("ship", "gate", instance="ship[1]")), (5, closed("ship[2]")),
    ]  # fmt: skip
    assert fold(*before)[0].waiting_for == "approval"
    granted = e.ApprovalGranted("ship", "api", instance="ship[1]")
    visits, ended = fold(*before, (30, granted), (30, closed("ship[1]")))
    assert worked(ended) == [("ship[2]", "passed", 5), ("ship[1]", "passed", 2)]
    assert ([visit.waited_ms for visit in ended], visits.waiting_for) == ([0, 28 * MINUTE], None)


def test_a_pause_stops_the_clock_of_every_open_step():
    _, ended = fold(
        (0, opened("a")), (1, opened("b")), (2, e.RunPaused("budget")), (200, e.RunResumed()),
        (201, closed("a")), (203, closed("b")),
    )  # fmt: skip
    assert worked(ended) == [("a", "passed", 3), ("b", "passed", 4)]


def test_opening_an_instance_again_ends_only_its_own_earlier_visit():
    visits, ended = fold((0, opened("a")), (1, opened("b")), (5, opened("a")), (6, closed("a")))
    assert worked(ended) == [("a", "unfinished", 5), ("a", "passed", 1)]
    assert (ended[1].round, list(visits.open)) == (1, ["b"])


def test_a_step_without_an_instance_takes_the_place_of_the_open_one():
    visits, ended = fold((0, e.ActionOpened("a")), (3, e.ActionOpened("b")))
    assert (worked(ended), list(visits.open)) == ([("a", "unfinished", 3)], ["b"])


def test_a_skip_ends_one_visit_and_the_end_of_the_run_ends_the_rest():
    visits, ended = fold(
        *[(0, opened(f"a[{n}]")) for n in (1, 2, 3)],
        (1, e.StepSkipped("a", "Not needed", "caller", instance="a[2]")),
        (4, e.RunFinished("abandoned")),
    )
    assert worked(ended) == [
        ("a[2]", "skipped", 1),
        ("a[1]", "unfinished", 4),
        ("a[3]", "unfinished", 4),
    ]
    assert visits.current_step is None
