"""The eventsourcing library carries loads, appends and subscriptions."""

import dataclasses
import inspect
from itertools import islice

import pytest
from eventsourcing import application, persistence

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.stores import edit_text, plain_runs
from waypost.application.eventstore import ports


def spy(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)

    def spying(*arguments, **options):
        calls.append(arguments[-1])
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, spying)
    return calls


@pytest.mark.parametrize("name", ["StoredEvent", "Notification"])
def test_a_struct_has_the_fields_of_its_namesake_in_the_library(name):
    theirs = tuple(field.name for field in dataclasses.fields(getattr(persistence, name)))
    assert getattr(ports, name).__struct_fields__ == theirs


@pytest.mark.parametrize(
    "method", ["insert_events", "select_events", "select_notifications", "max_notification_id"]
)
def test_the_recorder_port_takes_the_librarys_arguments(method):
    ours, theirs = (
        list(inspect.signature(getattr(recorder, method)).parameters)
        for recorder in (ports.Recorder, persistence.ApplicationRecorder)
    )
    assert ours == theirs[: len(ours)]


def test_a_load_and_an_append_pass_through_the_application(place, location, monkeypatch):
    define(place, "a", "b")
    run_id = Walk(place.open(store=location)).id
    app = place.open(store=location)
    ours = app.workspace.application
    assert isinstance(ours, application.Application)
    assert isinstance(ours.mapper, persistence.Mapper)
    assert isinstance(ours.recorder, persistence.ApplicationRecorder)

    loads = spy(monkeypatch, application.Repository, "_reconstruct_aggregate")
    decoded = spy(monkeypatch, ours.mapper, "to_domain_event")
    version = app.workspace.runs.current(run_id).version
    assert (len(loads), len(decoded)) == (1, version)

    saved = spy(monkeypatch, ours, "save")
    encoded = spy(monkeypatch, ours.mapper, "to_stored_event")
    inserted = spy(monkeypatch, ours.recorder, "insert_events")
    app.playbooks.next_step(run_id, 0)
    assert (len(loads), len(saved), len(inserted)) == (1, 1, 1)
    assert len(encoded) == len(inserted[0]) == ours.repository.get(run_id).version - version > 0


def test_the_librarys_notification_log_reads_the_store(place, location):
    plain_runs(place, 1, app := place.open(store=location))
    notifications = app.workspace.application.notification_log.select(start=3, limit=5)
    assert notifications == app.workspace.log.select_notifications(3, 5) != []


def test_the_librarys_variables_do_not_reach_waypost(place, monkeypatch):
    monkeypatch.setenv("PERSISTENCE_MODULE", "another.programs.module")
    monkeypatch.setenv("COMPRESSOR_TOPIC", "zlib")
    (run_id,) = plain_runs(place, 1)
    assert place.open().runs.replay(run_id).completed == ["a", "b", "c"]


def test_a_subscription_resumes_after_a_position_and_follows_other_writers(place, location):
    writer, reader = place.open(store=location), place.open(store=location)
    plain_runs(place, 1, writer)
    old = list(writer.workspace.records())
    with reader.subscribe(after=old[4].position) as subscription:
        seen = list(islice(subscription, len(old) - 5))
        plain_runs(place, 1, writer)
        new = list(writer.workspace.records(after=old[-1].position))
        seen += islice(subscription, len(new))
        subscription.stop()
        assert list(subscription) == []
    assert [(r, tracking.notification_id) for r, tracking in seen] == [
        (record, record.position) for record in old[5:] + new
    ]


def test_a_subscription_gives_a_changed_event_as_unreadable(place):
    (run_id,) = plain_runs(place, 1)
    edit_text(place, run_id, 4, "First note", "Better note")
    with place.open().subscribe() as subscription:
        records = [record for record, _ in islice(subscription, len(place.events()))]
    assert [record.version for record in records if record.type == "Unreadable"] == [4]


@pytest.mark.parametrize("after", [-1, 1_000, "3", None])
def test_a_subscription_from_outside_the_log_is_refused_and_does_not_skip_events(place, after):
    plain_runs(place, 1)
    with pytest.raises(waypost.InvalidInput, match="after is a position from 0 to"):
        place.open().subscribe(after=after)
