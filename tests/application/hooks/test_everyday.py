import random

import pytest

from tests.fixtures.claude_code import Session
from tests.fixtures.hooks import begin, everyday, observed
from tests.fixtures.project import Place
from waypost.adapters.outbound.html.headline import headline
from waypost.adapters.outbound.report.page import render
from waypost.application.analytics.report.whole import gather


def test_work_at_a_gate_or_after_the_end_is_everyday_work(place, hook_app, ann):
    run_id = begin(hook_app, ann)
    for position in (1, 2, 3):
        hook_app.playbooks.next_step(run_id, position)
    ann.uses("Read")
    hook_app.runs.finish(run_id, "abandoned")
    ann.uses("Edit")
    assert observed(place, run_id) == []
    assert everyday(hook_app) == {"Session ann": ["Read", "Edit"]}


def test_everyday_work_teaches_the_priors_and_leaves_no_run_open(hook_app, ann):
    for _ in range(4):
        ann.uses("Bash", error="Exit code 1")
        ann.uses("Edit", duration_ms=12)
    ann.uses("Grep", agent_id="explorer")
    assert everyday(hook_app) == {
        "Session ann": ["Bash", "Edit"] * 4,
        "Session ann, subagent explorer": ["Grep"],
    }
    likeliest = hook_app.priors("everyday", ["Bash:failed"]).next[0]
    assert (likeliest.action, likeliest.observations, likeliest.out_of) == ("Edit", 4, 4)
    assert {run.mode for run in hook_app.runs.listing().runs} == {"observe"}
    assert hook_app.runs.status().runs == []


def test_interleaved_sessions_teach_the_same_priors_as_one_after_another(tmp_path):
    chance = random.Random(8)
    names = chance.choices("abc", k=45)
    calls = [(name, chance.choice(["Read", "Edit", "Bash"])) for name in names]
    learned = []
    for folder, order in (("mixed", calls), ("apart", sorted(calls, key=lambda call: call[0]))):
        with Place(tmp_path / folder) as place:
            for name, tool in order:
                Session(place, name).uses(tool)
            app = place.open()
            tails = [[], ["Read"], ["Edit", "Bash"], [tool for n, tool in calls if n == "a"]]
            learned.append(
                [{p.action: p.probability for p in app.priors("everyday", t).next} for t in tails]
            )
    for mixed, apart in zip(*learned, strict=True):
        assert mixed == pytest.approx(apart)


def test_everyday_work_stays_out_of_the_reports_headline(hook_app, ann):
    for helper in ("", "one", "two"):
        ann.uses("Read", **{"agent_id": helper} if helper else {})
    alone = render(gather(hook_app.workspace), "Alone")
    assert "observed outside any process" in alone and "Skip rate" not in alone
    hook_app.playbooks.next_step(begin(hook_app), 1)
    report = gather(hook_app.workspace)
    listed = [part.chapter.stats for part in report.parts]
    assert [stats.definition for stats in listed] == ["fix", "everyday"]
    total = headline(listed)
    assert (total.runs, total.judged, total.done, total.left_out) == (1, 0, 1, 3)
    assert "leave out 3 runs observed outside any process" in render(report, "Both")


def test_everyday_work_gets_no_advice_about_a_definition(place, hook_app, ann):
    for _ in range(4):
        ann.uses("Read")
    ann.uses("Bash", error="Exit code 1")
    (stats,) = hook_app.statistics.stats().definitions
    assert stats.observed_only
    assert [(found.topic, found.step) for found in stats.findings] == [("loop", "Bash")]
    assert "the agent's instructions" in stats.findings[0].suggestion
    assert "completed" not in place.cli("stats").stdout
    assert place.cli("diff").stderr == ""


def test_the_log_of_everyday_work_has_a_line_for_each_call(place, hook_app, ann):
    for tool in ("Read", "Edit", "Bash"):
        ann.uses(tool)
    lines = place.cli("log", hook_app.runs.listing().runs[0].run_id).stdout.splitlines()[1:]
    assert [line.split()[1:3] for line in lines] == [
        ["1", "Started"],
        ["2", "Passed"],
        ["3-5", "Passed"],
        ["6-8", "Passed"],
        ["9", "Finished"],
    ]
