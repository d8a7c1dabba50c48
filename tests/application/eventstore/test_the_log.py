import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import of_type


@pytest.fixture(autouse=True)
def book(place):
    define(place, "a", "b", "c")


def sql(place, statement, *parameters):
    with closing(sqlite3.connect(place.store, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def test_a_step_is_one_write_and_no_read(place):
    app = place.open()
    walk = Walk(app)
    walk.to(0)
    statements = set()  # SQLite reports a statement again for each row that meets a trigger
    app.project.store.database._connection.set_trace_callback(statements.add)
    walk.to(1)
    assert [statement.split()[0] for statement in statements] == ["INSERT"]


def test_anyone_can_recompute_the_hash_chain_from_the_stored_bytes(place):
    walk = Walk(place.open())
    walk.through(0, 1)
    previous = ""
    rows = sql(place, "SELECT * FROM stored_events WHERE originator_id = ? ORDER BY 2", walk.id)
    for run_id, version, topic, state in rows:
        head = f"{previous}\n{run_id}\n{version}\n{topic}\n".encode()
        previous = hashlib.sha256(head + state.partition(b",")[2]).hexdigest()
        assert json.loads(state)["hash"] == previous
    assert len(rows) == 6


def test_a_definition_is_stored_once_however_many_runs_use_it(place):
    for app in (place.open(), place.open()):
        Walk(app), Walk(app)
    assert len(of_type(place.events(), "DefinitionPinned")) == 1


def test_a_repeated_request_appends_nothing_and_gets_the_first_reply(place):
    walk = Walk(place.open(), request_id="start")
    walk.to(0)
    first = walk.to(1, note="n", request_id="r1")
    walk.to(2)
    events = place.events()
    restarted = place.open()
    assert Walk(restarted, request_id="start").plan == walk.plan
    assert restarted.playbooks.next_step(walk.id, 1, note="n", request_id="r1") == first
    assert (
        place.open().playbooks.next_step(None, 1, note="n", workflow_id="book", request_id="r1")
        == first
    )
    assert place.events() == events


def test_a_request_id_with_other_arguments_is_refused(place):
    app = place.open()
    walk = Walk(app, request_id="start")
    walk.to(0, request_id="r")
    with pytest.raises(waypost.Refused, match="other arguments"):
        walk.to(1, request_id="r")
    with pytest.raises(waypost.Refused, match="other arguments"):
        Walk(app, task="Another task", request_id="start")


def test_a_repeated_departure_is_refused_again_and_logged_once(place):
    walk = Walk(place.open(), mode="enforce")
    for _ in range(2):
        with pytest.raises(waypost.Departure):
            walk.to(2, request_id="jump")
    assert len(of_type(place.events(), "DepartureRefused")) == 1


def test_a_process_that_is_behind_catches_up_and_decides_again(place):
    walk = Walk(place.open(), mode="enforce")
    walk.to(0)
    other = place.open()
    other.playbooks.next_step(walk.id, 1)
    assert walk.to(2).step.id == "c"
    assert other.playbooks.next_step(walk.id, 2).step.id == "c"
    assert [closed.step for closed in of_type(place.events(), "ActionClosed")] == ["a", "b"]
    assert not of_type(place.events(), "DepartureRefused")


@pytest.mark.parametrize("note", ["\ud800", 7, float("nan")])
def test_a_value_that_could_not_be_read_back_is_never_stored(place, note):
    walk = Walk(place.open())
    walk.to(0)
    with pytest.raises(waypost.InvalidInput, match="cannot be stored"):
        walk.to(1, note=note)
    assert walk.to(1).step.id == "b"


def test_a_changed_event_stops_its_own_run_only(place):
    app = place.open()
    changed, sound = Walk(app, task="honest"), Walk(app)
    sql(place, "UPDATE stored_events SET state = replace(state, 'honest', 'forged')")
    restarted = place.open()
    with pytest.raises(waypost.DamagedRun, match="version 1"):
        restarted.playbooks.next_step(changed.id, 0)
    assert restarted.playbooks.next_step(sound.id, 0).step.id == "a"
    assert [run.run_id for run in restarted.runs.status().runs] == [sound.id]
