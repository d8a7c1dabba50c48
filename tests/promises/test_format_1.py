"""A store written by the first release opens, audits and resumes, with no definition files."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.fixtures.routines import Game
from tests.promises.interface import promised
from waypost.domain.registry import TOPIC_FORMATS

CHECKPOINT = "427:f51094a5d2daf3a69ae1a0cf84967fd1d217609bb85b2467743e45071ce8d588"


@pytest.fixture(autouse=True)
def frozen(place):
    with closing(sqlite3.connect(place.store)) as store:
        store.execute("PRAGMA journal_mode = WAL")
        store.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
        return {topic for (topic,) in store.execute("SELECT topic FROM stored_events")}


def test_it_holds_every_type_of_event_and_each_still_reads(place, frozen):
    topics = {line.split()[0] for line in promised()["events"] if " is " in line}
    assert frozen == topics - TOPIC_FORMATS.keys()
    assert place.json("audit", "--expect", CHECKPOINT)["checkpoint"] == CHECKPOINT
    assert place.json("stats")["warnings"] == []
    place.cli("export", "out")
    place.cli("report", "report.html")


def test_a_run_of_each_kind_goes_on_from_where_it_stood(place):
    game = Game(place.folder / "game")
    game.start()
    place.callback(game.stop)
    app = place.open(bridge=place.folder / "game", handlers=["waypost.adapters.starters.expenses"])
    runs = {run.kind: run.run_id for run in app.runs.listing().runs if run.actor == "tester"}

    repeat = app.playbooks.next_step(runs["playbook"], 1, note="Reproduced", request_id="second")
    assert (repeat.closed.id, repeat.step.id) == ("reproduce", "fix")
    assert app.playbooks.next_step(runs["playbook"], 2).step.id == "test"
    assert app.bots.close_current_action("essay_bot").completed_action == "gather_context"
    assert app.guidance.report(runs["catalog"], "reproduce").followed is True
    turn = app.dialogues.turn(
        "frozen", [{"type": "correct_slot", "slot": "amount", "new_value": 45}]
    )
    assert turn.messages == ["File a claim of 45 euros for meals?"]
    assert app.routines.execute_routine(run_id=runs["routine"]).success is True
    assert place.json("audit", "--expect", CHECKPOINT)["ok"]
