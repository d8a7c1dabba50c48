"""A repeated request changes nothing, whatever has happened since the first."""

import shutil
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

import waypost
from tests.fixtures.bots import write, write_bot
from tests.fixtures.every_kind import STARTERS
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import of_type
from tests.fixtures.routines import step
from tests.fixtures.stores import problems, sql


@pytest.fixture(autouse=True)
def book(place):
    return define(place, "a", "b", "c", "d")


def test_a_request_that_changed_nothing_does_not_rewind_the_run_later(place, location):
    walk = Walk(place.open(store=location))
    walk.through(0, 1)
    first = walk.to(1, request_id="again")
    walk.through(2, 3)
    for app in (walk.app, place.open(store=location)):
        assert app.playbooks.next_step(walk.id, 1, request_id="again") == first
        assert app.runs.replay(walk.id).current_step == "d"
    with pytest.raises(waypost.Refused, match="other arguments"):
        walk.to(2, request_id="again")
    assert place.json("audit", "--store", location)["ok"]


def test_an_outcome_that_was_stated_twice_does_not_undo_its_correction(place):
    walk = Walk(place.open())
    finish = walk.app.runs.finish
    finish(walk.id, "success")
    finish(walk.id, "success", request_id="twice")
    finish(walk.id, "failure")
    finish(walk.id, "success", request_id="twice")
    assert walk.state.outcome == "failure"


def test_a_bots_request_that_found_a_run_open_starts_none_once_that_has_ended(place):
    write_bot(place.definitions, "C", actions=["gather"])
    app = place.open()
    run_id = app.bots.action("story_bot").run_id
    first = app.bots.action("story_bot", parameters={"new_run": True}, request_id="fresh")
    app.runs.finish(run_id, "abandoned")
    assert app.bots.action("story_bot", parameters={"new_run": True}, request_id="fresh") == first
    assert len(app.runs.listing().runs) == 1


def test_a_request_that_only_waited_for_a_routine_does_not_resume_it_after_a_pause(bench):
    forever = step("SAY a", await_condition="dialogue", timeout_ms=60_000)
    run_id = bench.run(forever, timeout_ms=0).run_id
    cancelled = Event()
    cancelled.set()
    bench.routines.execute_routine(run_id=run_id, request_id="wait", cancelled=cancelled)
    events = bench.place.events()
    again = bench.routines.execute_routine(run_id=run_id, request_id="wait", timeout_ms=0)
    assert again.status != "running"
    assert bench.place.events() == events
    assert problems(bench.place) == {}


def test_a_request_that_changed_nothing_is_no_activity_and_no_part_of_the_story(place):
    walk = Walk(place.open())
    walk.to(0)
    listed, story = walk.app.runs.listing().runs[0], place.cli("log", walk.id).stdout
    walk.app.workspace.runs._writer._clock = lambda: datetime.now(UTC) + timedelta(days=2)
    walk.to(0, request_id="idle")
    assert len(of_type(place.events(), "RequestAcknowledged")) == 1
    assert place.open().runs.listing().runs[0].last_at == listed.last_at
    assert place.cli("log", walk.id).stdout == story
    assert walk.to(1).closed.id == "a"


def test_a_start_is_repeated_after_its_file_is_gone_and_the_owners_mode_has_changed(place, book):
    catalog = shutil.copy(STARTERS / "definitions/investigate.yml", place.definitions)

    def start(app):
        return (
            app.playbooks.select("book", request_id="plan"),
            app.guidance.start("investigate", "Why?", request_id="guided"),
        )

    first, events = start(place.open()), place.events()
    book.unlink()
    (place.definitions / catalog).unlink()
    assert start(place.open(mode="enforce")) == first
    assert place.events() == events
    with pytest.raises(waypost.Refused, match="other arguments"):
        place.open().playbooks.select("book", mode="enforce", request_id="plan")


def test_a_routines_start_is_repeated_after_its_file_is_gone(bench):
    first = bench.run("SAY a", request_id="once")
    (bench.place.definitions / "chore.json").unlink()
    assert bench.open().routines.execute_routine("chore", request_id="once") == first
    assert bench.game.heard == ["SAY a"]


def test_a_bots_retry_holds_after_the_projects_skips_have_changed(place):
    write_bot(place.definitions, "C", actions=["gather", "draft", "render"])
    bots = place.open().bots
    bots.action("story_bot")
    first = bots.close_current_action("story_bot", request_id="close")
    write(place.folder / "execution_settings.json", {"story_bot.shape.render": "skip"})
    assert bots.close_current_action("story_bot", request_id="close") == first
    assert bots.close_current_action("story_bot").skipped == ("shape.render",)


def test_a_conflict_with_nothing_to_catch_up_is_refused_and_not_retried_for_ever(place):
    walk = Walk(place.open())
    refuse = "BEGIN INSERT INTO stored_events SELECT * FROM stored_events LIMIT 1; END"
    sql(place.store, f"CREATE TRIGGER closed BEFORE INSERT ON stored_events {refuse}")
    for call in (lambda: walk.to(0), lambda: Walk(walk.app)):
        with pytest.raises(waypost.StoreError, match="Nothing was recorded"):
            call()
