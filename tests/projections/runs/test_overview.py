from datetime import timedelta
from math import ceil

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fixtures.histories import MONDAY, records
from waypost.domain.core import events as e
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.story import tell
from waypost.projections.runs.timeline import Timeline
from waypost.projections.statistics import totals as bounds
from waypost.projections.statistics.durations import Durations
from waypost.projections.statistics.intervals import clearly_below, of_rate
from waypost.projections.statistics.totals import OTHER, Totals

MINUTE = 60_000
OPEN = e.ActionOpened("a")
ASK, GRANT = e.ApprovalRequested("a", "gate"), e.ApprovalGranted("a", "api")
FOLLOW, IGNORE = e.RecommendationFollowed(("a",), "a"), e.RecommendationIgnored(("a",), "b")


def done(step="a", result="passed", **more):
    return e.ActionClosed(step, result, "claimed", **more)


def fold(*runs):
    overview = Overview()
    for run in runs:
        overview.fold(run)
    return overview


def totals_of(*timed, **options):
    return fold(records(*timed, **options)).totals["d"].whole()


@pytest.mark.parametrize(
    ("between", "minutes"),
    [
        ([5], 5),
        ([5, ASK, 900, GRANT, 900], 5),
        ([2, e.RunPaused("x"), 900, e.RunResumed(), 3], 5),
        ([50, e.ToolObserved("a", "Edit"), 50], 100),
        ([900, OPEN, 5], 5),
        ([-5], 0),
    ],
)
def test_working_time_leaves_out_waiting(between, minutes):
    step = totals_of(OPEN, *between, done()).steps["a"]
    assert (step.time.count, step.time.total_ms, step.left_open) == (1, minutes * MINUTE, 0)


def test_a_step_left_open_overnight_is_counted_apart():
    step = totals_of(OPEN, 900, done(), OPEN, 5, done()).steps["a"]
    assert (step.left_open, step.time.count, step.time.longest_ms) == (1, 1, 5 * MINUTE)


def test_a_long_duration_is_work_if_measured_but_not_if_imported():
    long = done(duration_ms=900 * MINUTE)
    assert totals_of(long).steps["a"].time.count == 1
    assert totals_of(long, channel="import").steps["a"].left_open == 1


def test_an_imported_step_is_timed_from_the_row_before_if_the_rows_have_times():
    steps = totals_of(done("a"), 3, done("b"), done("c"), channel="import").steps
    assert [(s.time.count, s.time.total_ms) for s in steps.values()] == [
        (0, 0),
        (1, 3 * MINUTE),
        (0, 0),
    ]


def test_rounds_are_the_failures_before_a_pass():
    fail = done(result="failed")
    step = totals_of(fail, fail, done(), fail, done(), done(), fail).steps["a"]
    assert (step.fixes, step.setbacks, step.most_rounds, step.looping_runs) == (
        {2: 1, 1: 1},
        3,
        7,
        1,
    )


def test_moves_are_tallied_by_their_day_and_by_their_runs_version():
    totals = (
        fold(
            records(FOLLOW, 24 * 60, IGNORE),
            records(FOLLOW, run_id="s", digest="v2", start=MONDAY + timedelta(days=1)),
        )
        .totals["d"]
        .whole()
    )
    assert [(t.followed, t.eligible) for t in totals.days.values()] == [(1, 1), (1, 2)]
    assert [(v.number, v.tally.eligible) for v in totals.versions.values()] == [(1, 2), (2, 1)]
    assert totals.steps["a"].instead == {"b": 1}


def test_a_later_outcome_or_a_reopening_takes_back_the_earlier_ending():
    ended = (done(), e.RunFinished("abandoned"))
    assert totals_of(*ended).steps["a"].abandoned == 1
    changed = totals_of(*ended, e.OutcomeSet("success"))
    assert (changed.outcomes, changed.steps["a"].abandoned) == ({"abandoned": 0, "success": 1}, 0)
    assert not any(totals_of(*ended, e.RunReopened("d", ("a",))).outcomes.values())


def test_a_gap_marks_only_its_own_run_as_damaged():
    whole = records(OPEN, done())
    overview = fold([whole[0], whole[2]], records(done(), run_id="s"))
    assert (list(overview.damage), overview.totals["d"].whole().steps["a"].done) == (["r"], 2)


def test_totals_stay_bounded_and_lose_no_step(monkeypatch):
    for bound in ("MAX_NAMES", "MAX_PATHS", "MAX_DAYS", "MAX_VERSIONS"):
        monkeypatch.setattr(bounds, bound, 5)
    runs = [
        records(n * 24 * 60, done(f"s{n}"), done(f"t{n}"), run_id=f"r{n}", digest=f"v{n}")
        for n in range(100)
    ]
    totals = fold(*runs).totals["d"].whole()
    assert (len(totals.steps), len(totals.days), len(totals.first_steps)) == (6, 5, 3)
    assert [version.number for version in totals.versions.values()] == [96, 97, 98, 99, 100]
    assert totals.steps[OTHER].done == 195


def test_a_story_and_its_visits_follow_the_run():
    skip = e.StepSkipped("b", "no need", "caller")
    run = records(OPEN, 5, ASK, 30, GRANT, done(note="ok"), skip, done("c"), e.ActionOpened("c"))
    story = tell(run)
    assert (story.completed, story.skipped, story.notes[0].note) == (["a"], {"b": "no need"}, "ok")
    timeline = Timeline()
    for record in run:
        timeline.apply(record)
    assert [(visit.how, visit.ms, visit.waited_ms) for visit in timeline.segments()] == [
        ("claimed", 5 * MINUTE, 30 * MINUTE), ("skipped", None, 0),
        ("claimed", None, 0), ("open", None, 0),
    ]  # fmt: skip


ANYTHING = [
    OPEN, ASK, GRANT, FOLLOW, IGNORE, done(), done("b", "failed"), done("b"), 1, 900, -3,
    e.StepSkipped("a", "", "rule"), e.RunPaused("x"), e.RunResumed(), e.RunFinished("failure"),
    e.OutcomeSet("success"), e.RunReopened("d", ()),
]  # fmt: skip


@given(st.lists(st.sampled_from(ANYTHING), max_size=30))
def test_any_history_adds_up_and_survives_being_saved(timed):
    overview = fold(records(*timed))
    totals, run = overview.totals["d"].whole(), overview.runs["r"]
    assert sum(day.eligible for day in totals.days.values()) == totals.eligible == run.eligible
    assert sum(totals.outcomes.values()) == run.finished
    assert sum(step.time.total_ms for step in totals.steps.values()) == run.worked_ms >= 0
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(totals), type=Totals) == totals


@given(st.lists(st.integers(100, 10**8), min_size=1), st.sampled_from([0.5, 0.95]))
def test_a_quantile_is_at_most_a_tenth_too_high(values, share):
    durations = Durations()
    for value in values:
        durations.add(value)
    exact = sorted(values)[ceil(share * len(values)) - 1]
    assert exact - 0.1 <= durations.quantile(share) <= exact * 1.1


@given(st.integers(0, 500), st.integers(0, 500))
def test_an_interval_holds_its_rate(hits, misses):
    interval = of_rate(hits, hits + misses)
    assert (
        interval is None
        if hits + misses == 0
        else interval[0] <= hits / (hits + misses) <= interval[1]
    )


def test_a_difference_is_clear_only_on_enough_evidence():
    assert clearly_below((20, 100), (60, 100))
    assert not clearly_below((1, 5), (3, 5))
    assert not clearly_below((0, 0), (5, 5))
