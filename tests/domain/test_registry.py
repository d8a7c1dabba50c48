"""The registry names everything that is stored, and a run keeps the rules it started under."""

import sqlite3
from contextlib import closing
from importlib import import_module
from pkgutil import walk_packages

import pytest
from msgspec.structs import replace

import waypost
import waypost.domain
from tests.fixtures.playbooks import Walk, define, needs, step
from tests.fixtures.project import ROOT
from tests.fixtures.stores import problems, rewrite
from waypost.application.eventstore.formats import FIRST_FORMAT, LATEST_FORMAT
from waypost.domain import registry
from waypost.domain.core.events import Bookkeeping, Event, Unreadable, Verdict
from waypost.domain.core.run import Command

AGGREGATES = [registry.aggregate_for(kind) for kind in registry.KINDS]
TOPICS = registry.CORE_TOPICS | {t: e for each in AGGREGATES for t, e in each.topics.items()}


def declared(base):
    for module in walk_packages(waypost.domain.__path__, "waypost.domain."):
        for found in vars(import_module(module.name)).values():
            if isinstance(found, type) and issubclass(found, base) and found is not base:
                yield found


def claim_rules(place, run_id, version):
    def change(records):
        started, *rest = records
        return [replace(started, event=replace(started.event, rules=version)), *rest]

    rewrite(place, run_id, change)


def test_every_event_has_a_topic_that_leads_back_to_it():
    for event in set(declared(Event)) - {Bookkeeping, Verdict, Unreadable}:
        assert registry.event_type(registry.topic_of(event)) is event


def test_every_command_is_registered():
    registered = {*registry.CORE_COMMANDS, *(c for each in AGGREGATES for c in each.commands)}
    assert {command for command in declared(Command) if not command.__subclasses__()} <= registered


def test_every_topic_that_the_first_release_lacks_needs_a_later_format():
    with closing(sqlite3.connect(":memory:")) as store:
        store.executescript((ROOT / "tests/promises/format-1.sql").read_text("utf-8"))
        released = {topic for (topic,) in store.execute("SELECT topic FROM stored_events")}
    assert TOPICS.keys() - released == registry.TOPIC_FORMATS.keys()
    assert all(FIRST_FORMAT < n <= LATEST_FORMAT for n in registry.TOPIC_FORMATS.values())


def test_rules_that_the_first_release_lacks_need_a_later_format():
    for aggregate in AGGREGATES:
        first, *later = (aggregate.versions[n + 1].format for n in range(len(aggregate.versions)))
        assert first == FIRST_FORMAT
        assert all(FIRST_FORMAT < n <= LATEST_FORMAT for n in later)


def test_a_run_is_resumed_and_audited_under_the_version_that_it_records(place):
    define(place, "code", step("test", verify={"files": ["proof"]}, **needs("diff")), "ship")
    run_id = Walk(place.open(mode="enforce"), strict=True).id
    claim_rules(place, run_id, 1)
    place.open().playbooks.next_step(run_id, 0)
    assert place.open().playbooks.next_step(run_id, 1).step.id == "ship"
    assert problems(place) == {}

    claim_rules(place, run_id, 2)
    assert "is not legal" in " ".join(problems(place).values())


def test_a_run_under_unknown_rules_is_refused_clearly_and_others_go_on(place):
    define(place, "a", "b")
    writer = place.open()
    unknown, sound = Walk(writer).id, Walk(writer).id
    claim_rules(place, unknown, 99)
    app = place.open()
    with pytest.raises(waypost.StoreError, match=r"version 99 of the rules.*Upgrade waypost"):
        app.playbooks.next_step(unknown, 0)
    assert app.playbooks.next_step(sound, 0).step.id == "a"
    assert {run.run_id for run in app.runs.listing().runs} == {unknown, sound}
    assert "version 99 of the rules" in problems(place)[unknown, 1]
