import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import Place
from tests.fixtures.stores import (
    STEPS,
    edit_text,
    plain_runs,
    problems,
    rewrite,
    sql,
    tamper,
    wander,
)
from waypost.application.audit.service import audit, rebuild
from waypost.application.eventstore.chains import Checkpoint
from waypost.domain.core.events import ActionClosed, ApprovalGranted

DELETE = "DELETE FROM stored_events"


def checkpoint(place):
    found = audit(place.open().workspace)
    assert found.problems == []
    return Checkpoint.parse(found.checkpoint)


def test_the_command_gives_a_checkpoint_and_later_holds_the_log_to_it(place):
    first, *_ = plain_runs(place)
    found = place.json("audit")
    assert (found["ok"], found["events"], found["runs"]) == (True, len(place.events()), 3)
    plain_runs(place, 1)
    assert "only grown" in place.cli("audit", "--expect", found["checkpoint"].upper()).stdout
    assert "64 hex digits" in place.cli("audit", "--expect", "37:abc", code=2).stderr

    edit_text(place, first, 4, "First note", "Better note")
    shown = place.cli("audit", code=1).stdout
    assert f"{first}, version 4: The event was changed" in shown
    assert "Checkpoint" not in shown


def test_a_missing_store_is_said_to_be_empty_and_is_not_created(place):
    assert "empty or does not exist" in place.cli("audit", "--rebuild").stderr
    assert not place.store.exists()


@settings(max_examples=12)
@given(seed=st.integers(0, 10_000))
def test_whatever_waypost_wrote_passes(tmp_path_factory, seed):
    with Place(tmp_path_factory.mktemp("project")) as place:
        define(place, *STEPS)
        app = place.open()
        wander(app, seed, moves=40)
        rebuild(app.workspace)
        wander(app, -seed - 1, runs=2, moves=20)
        assert problems(place) == {}


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("SET state = replace(state, 'First', 'Other')", "was changed"),
        ('SET state = replace(state, \'"at":"2\', \'"at":"1\')', "was changed"),
        ("SET state = replace(state, 'claimed', 'verified')", "was changed"),
        ("SET state = state || ' '", "was changed"),
        ("SET topic = 'step.opened.v1'", "was changed"),
        ("SET topic = 'step.closed.v9'", "cannot be read"),
        ("SET state = substr(state, 1, 90)", "cannot be read"),
        ("SET state = x'fffe00'", "cannot be read"),
        ("SET state = NULL", "cannot be read"),
        (None, "is missing"),
    ],
)
def test_a_changed_or_missing_event_is_named_and_stops_nothing_else(place, statement, message):
    hurt, sound, _ = plain_runs(place)
    tamper(place, f"UPDATE stored_events {statement}" if statement else DELETE, hurt, 4)
    found = problems(place)
    assert list(found) == [(hurt, 4)]
    assert message in found[hurt, 4]

    app = place.open()
    listing, stats = app.runs.listing(), app.statistics.stats()
    assert [run.run_id for run in listing.runs if run.status == "damaged"] == [hurt]
    assert hurt in listing.warnings[0]
    assert (stats.warnings, stats.definitions[0].runs) == (listing.warnings, 3)
    assert app.runs.replay(sound).completed == ["a", "b", "c"]
    assert Walk(app).through(0, 1).step.id == "b"


def test_each_of_several_damaged_events_is_named(place):
    first, second, third = plain_runs(place)
    for version in (1, 5, 6):
        tamper(place, DELETE, first, version)
    for version in (3, 4):
        edit_text(place, second, version, '"api"', '"cli"')
    tamper(place, "UPDATE stored_events SET originator_version = 9000000", third, 13)
    named = [(first, 1), (first, 5), (first, 6), (second, 3), (second, 4), (third, 13)]
    assert set(problems(place)) == set(named)


def test_an_event_moved_to_another_run_or_place_is_named(place):
    first, second, third = plain_runs(place)
    tamper(place, DELETE, first, 13)
    tamper(place, f"UPDATE stored_events SET originator_id = '{first}'", second, 13)
    tamper(place, "UPDATE stored_events SET rowid = 500", third, 3)
    found = problems(place)
    assert "was changed" in found[first, 13]
    assert "stands before" in found[third, 4]


def test_a_changed_or_missing_definition_is_named_with_the_runs_that_need_it(place):
    (run,) = plain_runs(place, 1)
    pin = f"pin-{place.events()[0].digest}"

    def reworded(records):
        event = records[0].event
        body = type(event.body)(bytes(event.body).replace(b"Do a.", b"Do z."))
        return [replace(records[0], event=replace(event, body=body))]

    rewrite(place, pin, reworded)
    found = problems(place)
    assert "does not match its digest" in found[pin, 1]
    assert pin in found[run, 1]
    tamper(place, DELETE, pin, 1)
    assert list(problems(place)) == [(run, 1)]
    assert place.open().statistics.stats().definitions[0].runs == 1


def without(kind):
    return lambda records: [r for r in records if not isinstance(r.event, kind)]


def upgraded(records):
    return [
        replace(r, event=replace(r.event, evidence="verified"))
        if isinstance(r.event, ActionClosed)
        else r
        for r in records
    ]


@pytest.mark.parametrize(
    ("forgery", "version", "message"),
    [
        (without(ApprovalGranted), 5, "ActionClosed (a, passed, claimed) is not legal"),
        (upgraded, 6, "ActionClosed (a, passed, verified) is not legal"),
        (lambda records: records[:-1], 11, "also gives RunFinished"),
        (lambda records: [*records, records[5]], 12, "gives nothing"),
        (lambda records: [*records, records[0]], 12, "RunStarted is not legal"),
        (lambda records: records[1:], 1, "not RunStarted"),
    ],
)
def test_an_illegal_event_is_caught_even_with_fitting_hashes(place, forgery, version, message):
    define(place, step("a", approval="required"), "b")
    walk = Walk(place.open())
    walk.through(0, 1)
    walk.answer(True)
    walk.through(1, 2)
    rewrite(place, walk.id, forgery)
    found = problems(place)
    assert list(found) == [(walk.id, version)]
    assert message in found[walk.id, version]


def reworded(records):
    return [replace(r, actor="someone else") for r in records]


@pytest.mark.parametrize(
    "tampering",
    [
        lambda place, run: sql(place.store, f"{DELETE} WHERE originator_id = ?", run),
        lambda place, run: tamper(place, DELETE, run, 13),
        lambda place, run: rewrite(place, run, reworded),
    ],
    ids=["removed run", "cut tail", "rewritten chain"],
)
def test_only_a_checkpoint_catches_tampering_that_leaves_every_chain_whole(place, tampering):
    runs = plain_runs(place)
    kept = checkpoint(place)
    tampering(place, runs[-1])
    assert problems(place) == {}
    assert list(problems(place, kept)) == [(None, None)]
    plain_runs(place, 2)
    assert "are not those" in problems(place, kept)[None, None]


def test_every_earlier_checkpoint_holds_wherever_it_falls_in_a_page(place, monkeypatch):
    monkeypatch.setattr("waypost.application.eventstore.paging.PAGE", 14)
    kept = [checkpoint(place)]
    for _ in range(3):
        plain_runs(place, 1)
        kept.append(checkpoint(place))
    assert [each.events for each in kept] == [0, 14, 27, 40]
    assert [problems(place, each) for each in kept] == [{}] * 4


def test_the_saved_listing_names_a_removed_run_and_a_cut_tail(place):
    first, _, last = plain_runs(place)
    rebuild(place.open().workspace)
    sql(place.store, f"{DELETE} WHERE originator_id = ?", first)
    tamper(place, DELETE, last, 13)
    assert set(problems(place)) == {(first, 1), (last, 13)}


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE {} SET state = x'00' WHERE name = 'overview.totals'", "totals/book"),
        ("DELETE FROM {} WHERE name = 'priors.models'", "models/book"),
        ("UPDATE {} SET tag = NULL", "runs/"),
        ("UPDATE {} SET key = 'ghost' WHERE name = 'priors.trails'", "trails/ghost"),
        ("UPDATE {} SET state = 'junk' WHERE name = 'overview'", "lost their tracking"),
    ],
)
def test_saved_rows_that_differ_from_a_rebuild_are_found_and_replaced(place, statement, named):
    plain_runs(place)
    app = place.open()
    Walk(app).to(0)
    stats = app.statistics.stats()
    rebuild(app.workspace)
    sql(place.store, statement.format("waypost_projections"))
    assert named in problems(place)[None, None]
    rebuild(app.workspace)
    assert problems(place) == {}
    assert place.open().statistics.stats() == stats


def test_an_audit_writes_nothing(place):
    plain_runs(place, 60)
    sql(place.store, "DELETE FROM waypost_projections")
    assert problems(place) == {}
    assert sql(place.store, "SELECT count(*) FROM waypost_projections") == [(0,)]


@pytest.mark.parametrize("column", ["originator_id", "originator_version", "topic"])
@pytest.mark.parametrize("value", ["NULL", "x'41'"])
def test_a_column_of_the_wrong_type_is_damage_like_any_other(place, column, value):
    hurt, _ = plain_runs(place, 2)
    tamper(place, f"UPDATE stored_events SET {column} = {value}", hurt, 4)
    assert (hurt, 4) in problems(place)
    assert place.open().runs.listing().warnings
