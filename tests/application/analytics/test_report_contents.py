"""What the report says in cases that once misled its readers."""

import re
from datetime import timedelta

import pytest

from tests.fixtures.consoles import words
from tests.fixtures.histories import Clock, crowd
from tests.fixtures.playbooks import Lead, define, step
from tests.fixtures.servers import in_process
from waypost.adapters.outbound.html.chart import chart
from waypost.adapters.outbound.report.page import render
from waypost.application.analytics.report.whole import gather

TEST = step("test", on_failure={"goto": "fix", "max": 3})
GATE = step("review", approval="required")


class Shop:
    def __init__(self, place):
        self.place, self.clock, self.app = place, Clock(), place.open(actor="ada")
        self.app.workspace.clock = self.clock

    def run(self, task="", fail=(), skip=(), outcome=None, note="", **selection):
        """To its end or its first wait. A step fails once for each time that `fail` names it."""
        agent, fail = Lead(self.app, task=task, **selection), list(fail)
        while agent.reply.status == "step":
            self.clock.turn(minutes=1)
            if agent.at in fail:
                fail.remove(agent.at)
                agent.fail(note or "It broke.")
            else:
                agent.skip() if agent.at in skip else agent.close(note=note)
        if outcome:
            self.app.runs.finish(agent.id, outcome)
        return agent

    def daily(self, days, **terms):
        for _ in range(days):
            self.run(**terms)
            self.clock.turn(days=1)

    @property
    def chapter(self):
        return gather(self.app.workspace).parts[0].chapter

    @property
    def findings(self):
        return {finding.topic: finding for finding in self.chapter.stats.findings}

    def page(self, recent=8):
        return render(gather(self.app.workspace, recent=recent), "Shop")


@pytest.fixture
def shop(place):
    define(place, "reproduce", "fix", TEST)
    return Shop(place)


def test_every_wait_is_listed_however_old_and_counts_in_the_gates_finding(shop):
    define(shop.place, "fix", TEST, GATE)
    old, capped = shop.run(note="Mind the index."), shop.run(fail=["test"] * 4)
    shop.clock.turn(days=6)
    for _ in range(9):
        shop.run().answer()
    page = words(shop.page())
    assert f"6.0 d waited Run {old.id[:8]} Waits at review Mind the index." in page
    assert "Out of rounds at test" in page and "The longest wait is 6.0 d so far" in page
    assert re.findall(r"waypost approve (\w+)", page) == [old.id[:8], capped.id[:8]]
    assert "Mind the index" not in shop.page(recent=0)


def test_versions_show_an_edit_that_helped_and_findings_forget_what_it_mended(shop):
    for n in range(12):
        shop.run(fail=["test", "test"], outcome="failure" if n < 9 else "success")
    define(shop.place, "reproduce", step("fix", prompt="Check it."), TEST)
    assert "has been edited since" in shop.page()
    for _ in range(12):
        shop.run(outcome="success")
    page = words(shop.page())
    assert re.search(
        r"v2 current from .*? 12 0 100% .*? 3.0 min .* v1 from .*? 12 9 25% .*? 7.0 min", page
    )
    assert "loop" not in shop.findings and "about each definition's current version" in page
    assert shop.findings["edited"].headline == "Success rose with the latest edit"


def test_enforce_is_not_advised_once_a_setting_has_turned_it_on(shop):
    shop.run(skip=["reproduce"])
    assert "set mode to enforce" in shop.findings["skipped"].suggestion
    shop.run(mode="enforce")
    assert "set mode" not in shop.findings["skipped"].suggestion


def test_output_and_notes_are_whole_without_colour_codes_and_the_approver_is_named(shop):
    define(shop.place, "fix", TEST, GATE)
    output = (
        "=== test session starts ===\n" + "collecting\n" * 400 + "\x1b[31mFAILED\x1b[0m test_tax"
    )
    agent = shop.run(fail=["test"], note=output)
    agent.answer()
    page = shop.page()
    assert "collecting\nFAILED test_tax" in page and "x1b" not in page
    assert "Approved review (by ada, through the API)" in words(page)
    told = in_process(shop.place, "log", agent.id, "--full").output
    assert "> FAILED test_tax\n" in told and "x1b" not in told


def test_an_older_failure_has_a_link_and_what_is_left_out_is_said(shop):
    shop.run("The one that failed", outcome="failure")
    shop.daily(12)
    page = shop.page()
    assert '<a href="#d0-failure">1 failed</a>' in page and 'id="d0-failure"' in page
    assert "The one that failed" in page and "leaves out 4 runs. --recent 13" in words(page)
    in_process(shop.place, "report", shop.place.folder / "all.html", "--recent", 500)
    assert "leaves out" not in (shop.place.folder / "all.html").read_text("utf-8")


def test_a_move_is_a_departure_only_if_its_own_version_said_so(shop):
    shop.daily(3)
    define(shop.place, "reproduce", "fix", step("lint", skipConditions=["tiny"]), TEST)
    shop.daily(2), shop.daily(4, available_context=["tiny"])
    assert [path for path in shop.chapter.routes.paths if path.astray] == []
    shop.run(skip=["lint"]), shop.run(skip=["test"])
    paths = {(p.source, p.target, p.astray): p.taken for p in shop.chapter.routes.paths}
    assert [paths["fix", "test", astray] for astray in (False, True)] == [7, 1]
    assert paths["lint", "END", True] == 1


def test_agents_skips_and_work_sent_back_are_found_beside_commoner_troubles(shop):
    define(shop.place, "reproduce", "fix", "lint", TEST, step("docs", skipConditions=["tiny"]))
    for n in range(20):
        fail = ["lint"] * (n < 8) + ["test"] * (n < 7)
        shop.run(fail=fail, skip=["reproduce"] * (n < 8), available_context=["tiny"] * (n < 10))
    found = shop.findings
    assert [found[topic].headline for topic in ("skipped", "ruled_out", "loop", "failing")] == [
        "Agents skip 'reproduce'",
        "The rules skip 'docs'",
        "'test' sends work back to 'fix'",
        "'lint' fails, and no route sends the work back",
    ]
    assert "departed" not in found
    assert (shop.chapter.stats.steps[0].followed, shop.chapter.stats.steps[0].eligible) == (12, 20)


def test_an_edit_and_its_revert_are_marked_before_their_days_and_the_old_version_leads(shop):
    shop.daily(8)
    define(shop.place, "reproduce", "fix", TEST, description="Edited")
    shop.daily(8)
    define(shop.place, "reproduce", "fix", TEST)
    shop.daily(1)
    plot = chart(shop.chapter.trend)
    before = [(sum(dot.x < edit.x for dot in plot.dots), edit.version) for edit in plot.edits]
    assert before == [(8, 2), (16, 1)]
    assert re.search(
        r"v1 current from 2 Mar 2026, again since 18 Mar 2026 .* v2 from", words(shop.page())
    )


def test_with_weekly_points_a_marker_comes_before_the_week_of_the_edit(place):
    crowd(app := place.open(), runs=200, types=3)
    trend = gather(app.workspace, recent=0).parts[0].chapter.trend
    plot, [(at, _)] = chart(trend), trend.changes
    after = next(dot for dot in plot.dots if dot.x > plot.edits[0].x)
    assert trend.size == 7 and after.point.at < at < after.point.at + timedelta(7)


def test_imported_runs_that_failed_are_not_headed_by_no_failed_steps(place):
    rows = "".join(f"{n},read,{'failure' if n < 3 else 'success'}\n" for n in range(5))
    (past := place.folder / "past.csv").write_text(f"run_id,action,outcome\n{rows}")
    in_process(place, "import", past, "--name", "past")
    page = words(render(gather(place.open().workspace), ""))
    assert "Failed runs 60% 3 of 5 runs" in page and "Failed steps unknown" in page


def test_a_step_that_is_always_skipped_is_never_followed(shop):
    shop.daily(3, skip=["fix"])
    fix = shop.chapter.stats.steps[1]
    assert (fix.done, fix.skipped, fix.eligible, fix.adherence) == (0, 3, 3, 0)
