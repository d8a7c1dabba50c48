import pytest

from tests.fixtures.histories import SHIP, Team, crowd, records
from tests.fixtures.playbooks import Walk, define, needs, step
from waypost.adapters.outbound.report.page import render
from waypost.application.analytics.findings.rules import Case, findings
from waypost.application.analytics.report.whole import gather
from waypost.domain.core import events
from waypost.domain.guided.catalog import ActionType, Catalog
from waypost.projections.runs.overview import Overview


@pytest.fixture
def team(place):
    return Team(place)


def by_topic(found):
    return {finding.topic: finding for finding in found}


def of_catalog(runs, **suggested):
    """Findings on runs given as their steps, a letter each, and an outcome."""
    overview = Overview()
    for n, (steps, outcome) in enumerate(runs):
        closed = [events.ActionClosed(step, "passed", "claimed") for step in steps]
        overview.fold(records(*closed, events.RunFinished(outcome), run_id=str(n)))
    types = tuple(ActionType(name, suggested_next=list(to)) for name, to in suggested.items())
    catalog = Catalog(kind="catalog", name="d", action_types=types)
    return by_topic(findings(Case(overview.totals["d"].whole(), catalog)))


def test_each_finding_names_its_step_its_evidence_and_an_edit(team):
    team.ship(fails=2, build=10, skip="Nothing to tell")
    team.ship(fails=1, build=10, skip="Nothing to tell")
    team.ship(stop="build", outcome="abandoned")
    found = by_topic(team.stats().findings)
    assert {topic: (finding.step, finding.figure) for topic, finding in found.items()} == {
        "skipped": ("document", "100%"),
        "missing_context": ("design", "100%"),
        "loop": ("test", "60%"),
        "abandoned": ("build", "33%"),
        "slowest": ("build", "10.0 min"),
        "waiting": ("review", "30.0 min"),
    }
    assert "Nothing to tell" in found["skipped"].evidence
    assert found["skipped"].edit == "required: false"
    assert found["missing_context"].headline == "Nobody supplies 'ticket'"
    assert "1.5 rounds on average" in found["loop"].evidence


def test_neither_a_night_nor_a_wait_for_a_person_makes_a_step_the_slowest(team):
    for _ in range(2):
        team.ship(plan=900, wait=600, build=5)
    found = by_topic(team.stats().findings)
    assert (found["slowest"].step, found["left_open"].step) == ("build", "plan")
    assert team.stats().working_ms == 2 * 13 * 60_000


def test_among_equal_steps_none_is_the_slowest_or_else_the_one_done_most(team):
    team.ship(fails=2)
    assert "slowest" not in by_topic(team.stats().findings)
    team.ship(fails=2, review=1)
    team.ship(review=1)
    assert by_topic(team.stats().findings)["slowest"].step == "build"


def test_a_run_that_went_quiet_counts_as_abandoned_after_a_day(team):
    team.ship(stop="design", outcome=None)
    assert "abandoned" not in by_topic(team.stats().findings)
    team.clock.turn(days=2)
    assert by_topic(team.stats().findings)["abandoned"].step == "design"


def test_a_conversation_is_abandoned_only_in_the_middle_and_its_values_stay_out(team):
    steps = [
        {"step": "ask", "type": "collect", "slot": "city", "message": "Where?"},
        {"step": "tell", "type": "say", "message": "Off to {city}."},
    ]
    team.place.define("talk.json", {"flows": {"trip": {"description": "Go", "steps": steps}}})
    start = {"type": "start_flow", "flow_name": "trip"}
    team.app.dialogues.turn("left", [start])
    for name in ("one", "two"):
        team.app.dialogues.turn(
            name, [start, {"type": "set_slot", "slot": "city", "value": "Oslo"}]
        )
    team.clock.turn(days=2)
    report = gather(team.app.workspace)
    assert [(f.topic, f.step) for _, f in report.findings] == [("abandoned", "trip.ask")]
    assert "Oslo" not in render(report, "")


def test_a_step_that_was_removed_is_no_longer_a_finding(team):
    team.ship(skip="No")
    team.place.define("ship.yml", SHIP.replace("- {id: document, prompt: Write it down.}", ""))
    team.ship()
    assert "skipped" not in by_topic(team.stats().findings)
    assert [version.skip_rate for version in team.stats().by_version] == [1 / 6, 0]


def test_steps_that_nothing_checked_are_said_to_be_unverified(place):
    place.define("one.yml", "name: One\nsteps: [{id: only, prompt: Do it.}]")
    app = place.open()
    run_id = app.playbooks.select("one").run_id
    app.playbooks.next_step(run_id, app.playbooks.next_step(run_id, 0).next_step)
    assert [f.topic for f in app.statistics.stats().definitions[0].findings] == ["unproven"]


def test_a_written_loop_is_a_finding_only_if_its_runs_do_worse():
    fine = [("ababab", "success")] * 10 + [("ab", "success")] * 10
    assert of_catalog(fine, a="b", b="a") == {}
    assert "repeated" in of_catalog(fine, a="b")
    assert of_catalog(fine) == {}, "with no process, going round departs from nothing"
    worse = [("ababab", "failure")] * 10 + [("ab", "success")] * 10
    assert "correlation" in of_catalog(worse, a="b", b="a")["repeated"].evidence


def test_a_step_goes_with_failure_only_on_enough_runs():
    runs = [("ac", "failure"), ("ab", "success")]
    assert of_catalog(runs, a="b") == {}
    found = of_catalog(runs * 10, a="b")
    assert (found["risky"].step, found["departed"].edit) == ("c", "suggested_next: [b, c]")


def test_cost_is_unknown_where_nobody_reported_it_and_an_edit_shows(place):
    crowd(app := place.open(), runs=300, types=12)
    stats = app.statistics.stats().definitions[0]
    found = by_topic(stats.findings)
    assert stats.steps[0].done and stats.steps[0].cost_usd is None
    assert found["costliest"].step == max(stats.steps, key=lambda s: s.cost_usd or 0).step
    assert "is unknown" in found["costliest"].evidence
    assert "risky" not in found, "the outcomes were drawn at random"
    assert "rose" in found["edited"].headline
    trend = gather(app.workspace).parts[0].chapter.trend
    assert (trend.size, sum(point.eligible for point in trend.points)) == (7, stats.eligible)


def test_stats_reads_only_the_tail_of_the_log(place, monkeypatch):
    crowd(app := place.open(), runs=300, types=5)
    expected = app.statistics.stats()
    fresh, rows = place.open(), []
    read = fresh.workspace.log.select_notifications
    monkeypatch.setattr(
        fresh.workspace.log, "select_notifications", lambda *a: rows.extend(read(*a)) or read(*a)
    )
    assert fresh.statistics.stats() == expected
    assert len(rows) < 10 < 3_000 < fresh.workspace.log.max_notification_id()


def test_the_command_prints_the_findings_that_its_json_holds(team):
    team.ship(fails=1, skip="Too \x1b[31mlate")
    printed, (stats,) = team.place.cli("stats").stdout, team.place.json("stats")["definitions"]
    assert len(stats["findings"]) >= 3
    assert all(f["headline"] in printed and f["suggestion"] in printed for f in stats["findings"])
    assert "Cost: unknown" in printed and "\x1b" not in printed
    test = stats["steps"][3]
    assert (test["claimed"], test["verified"], test["rounds_to_fix"]) == (0, 2, {"1": 1})


def test_a_skipped_check_is_never_answered_by_making_it_optional(team):
    run_id = team.ship(stop="test", outcome="")
    team.app.playbooks.skip_step(run_id, "It takes too long")
    skipped = by_topic(team.stats().findings)["skipped"]
    assert (skipped.step, skipped.edit) == ("test", "mode: enforce")


@pytest.mark.parametrize(
    ("terms", "advice"),
    [({"available_context": ["tiny"]}, "The rules pass over it"), ({"strict": True}, "Supply")],
)
def test_context_is_blamed_for_skips_only_where_its_lack_caused_them(place, terms, advice):
    define(place, "a", step("b", skipConditions=["tiny"], **needs("ticket")))
    app = place.open()
    Walk(app).through(0, 1, 2)
    for _ in range(3):
        Walk(app, **terms).through(0, 1)
    [stats] = place.json("stats")["definitions"]
    [skips] = [finding for finding in stats["findings"] if finding["topic"] == "skipped"]
    assert skips["suggestion"].startswith(advice)
