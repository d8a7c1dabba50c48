import random
from datetime import timedelta

import pytest

from tests.fixtures.histories import MONDAY, Clock
from tests.fixtures.playbooks import Lead
from waypost.application.audit.service import audit, rebuild
from waypost.application.runs.search import Search, search
from waypost.projections.runs import marks

BOOK = "steps: [{id: a, prompt: A.}, {id: b, prompt: B., approval: required}]"
TASKS = ["Fix the Café menu (SHOP-12)", "Fix refunds", "修复退款页面", ""]


@pytest.fixture
def app(place, location, monkeypatch):
    """Runs in every state, by two people over ten days, in sets that span several rows."""
    monkeypatch.setattr(marks, "RUNS_IN_A_ROW", 16)
    place.define("one.yml", BOOK), place.define("two.yml", BOOK)
    clock, dice = Clock(), random.Random(1)
    apps = [place.open(store=location, actor=name) for name in ("ada", "bob")]
    for app in apps:
        app.workspace.clock = clock
        app.workspace.index.save_sooner(50)
    for n in range(50):
        clock.turn(minutes=dice.randrange(600))
        app = dice.choice(apps)
        agent = Lead(app, dice.choice(["one", "two"]), task=dice.choice(TASKS))
        for _ in range(dice.randrange(3)):
            agent.close()
        for outcome in dice.sample(["failure", "abandoned"], dice.choice([0, 0, 1, 2])):
            app.runs.finish(agent.id, outcome)
        if n % 7 == 0:
            search(app.workspace, Search())
    return app


def test_every_filter_finds_what_a_scan_of_the_listing_finds(app):
    runs = sorted(app.runs.listing().runs, key=lambda run: run.started_at, reverse=True)
    since = MONDAY + timedelta(days=2, minutes=45)
    until = since + timedelta(days=4) - timedelta.resolution
    cases = [
        *((Search(status=s), lambda r, s=s: r.status == s) for s in {r.status for r in runs}),
        (Search(status="open", person="bob"), lambda r: not r.outcome and r.actor == "bob"),
        (Search(outcome="failure"), lambda r: r.outcome == "failure"),
        (Search(since=since, until=until), lambda r: since <= r.started_at <= until),
        (Search(until=until), lambda r: r.started_at <= until),
        (Search(text="CAFE shop-12"), lambda r: "Café" in r.task),
        (Search(text="refu fix"), lambda r: "refunds" in r.task),
        (Search(text="退款"), lambda r: "退款" in r.task),
        (Search(text=runs[9].run_id[:8]), lambda r: r is runs[9]),
        (Search(step="b", happened="waited", status="open"), lambda r: r.status == "waiting"),
    ]  # fmt: skip
    assert len(cases) == 13
    for wanted, holds in cases:
        found = search(app.workspace, wanted, limit=100)
        assert found.runs == [run for run in runs if holds(run)] != [], wanted
        assert found.total == len(found.runs)

    pages = [search(app.workspace, Search(definition="one"), limit=7)]
    while pages[-1].older is not None:
        pages.append(search(app.workspace, Search(definition="one"), pages[-1].older, 7))
    assert [run for page in pages for run in page.runs] == [
        r for r in runs if r.definition == "one"
    ]
    assert search(app.workspace, Search(definition="one"), pages[2].newer, 7).runs == pages[1].runs
    assert audit(app.workspace).problems == []
    rebuild(app.workspace)
    assert audit(app.workspace).problems == []
    assert search(app.workspace, Search(), limit=100).runs == runs
