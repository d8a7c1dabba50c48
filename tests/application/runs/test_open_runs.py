import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.fixtures.playbooks import define
from waypost.application.eventstore import saved_projection
from waypost.application.eventstore.saved_table import SavedTable
from waypost.application.hooks.briefing import brief


@pytest.fixture(autouse=True)
def books(place, monkeypatch):
    monkeypatch.setattr(saved_projection, "SAVE_EVERY", 15)
    for name in ("sow", "reap"):
        define(place, "a", "b", "c", name=name)


def test_the_latest_runs_and_their_count_agree_with_the_full_listing(place):
    chance, start = random.Random(4), datetime.now(UTC)
    apps, moves = [place.open(actor=name) for name in ("ida", "jo", "kai")], {}
    for app in apps:
        app.workspace.runs._writer._clock = lambda: start + timedelta(hours=chance.random())
    for _ in range(150):
        app = chance.choice(apps)
        if chance.random() < 0.4 or not moves:
            moves[app.playbooks.select(chance.choice(["sow", "reap"])).run_id] = 0
        elif moves[run_id := chance.choice(list(moves))] == 2:
            app.runs.finish(run_id, "abandoned")
            del moves[run_id]
        else:
            app.playbooks.next_step(run_id, moves[run_id])
            moves[run_id] += 1
        reader, name = chance.choice(apps), chance.choice(["sow", None])
        every = reader.runs.listing().runs
        latest, count = reader.runs.latest(7)
        assert (latest.runs, count) == (every[:7], len(every))
        still_open = [r for r in every if r.status != "finished" and name in (None, r.definition)]
        assert reader.runs.listing(name, open_only=True).runs == still_open
        listed = [run.run_id for run in still_open]
        found = reader.workspace.open_runs(name)
        assert ([run.run_id for run in found.latest(4)], len(found)) == (listed[:4], len(listed))


def test_starting_and_resuming_read_few_of_many_open_runs(place, monkeypatch):
    app = place.open(actor="ida")
    latest = [app.playbooks.select("sow").run_id for _ in range(400)][-1]
    read, decode = [], SavedTable.decode
    monkeypatch.setattr(SavedTable, "decode", lambda *row: read.append(1) or decode(*row))
    again = place.open(actor="ida")

    assert again.playbooks.select("sow").open_runs[0].run_id == latest
    assert "lists: 301." in again.runs.status().message
    assert "And 391 more" in brief(None, again.workspace.open_runs(), "ida", datetime.now(UTC))
    assert len(read) < 250


def test_the_latest_of_many_finished_runs_are_found_without_reading_the_rest(place, monkeypatch):
    app, now = place.open(), datetime.now(UTC)
    app.workspace.runs._clock = lambda: now
    for _ in range(100):
        app.runs.finish(app.playbooks.select("sow").run_id, "abandoned")
    every = app.runs.listing().runs
    read, decode = [], SavedTable.decode
    monkeypatch.setattr(SavedTable, "decode", lambda *row: read.append(1) or decode(*row))

    latest, count = place.open().runs.latest(5)
    assert (latest.runs, count) == (every[:5], 100)
    assert len(read) < 30
    assert place.open().runs.latest(10**30)[0].runs == every


def test_a_step_that_starts_a_second_run_names_the_first(place):
    before = place.open()
    first = [before.playbooks.next_step(workflow_id="sow", current_step=n) for n in (0, 1)]
    after = place.open()
    second = after.playbooks.next_step(workflow_id="sow")

    assert first[0].open_runs == ()
    assert [(run.run_id, run.current_step) for run in second.open_runs] == [(first[0].run_id, "b")]
    assert "started a new run" in second.message
    assert after.playbooks.next_step(workflow_id="sow", current_step=1).open_runs == ()
