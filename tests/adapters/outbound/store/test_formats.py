"""When a store's format rises, and what that does to the programs that have it open."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.postgres import binaries
from tests.fixtures.project import Place
from tests.fixtures.stores import contents, format_of
from waypost.application.audit.service import audit
from waypost.application.eventstore import formats
from waypost.application.eventstore.ports import Conflict, StoredEvent
from waypost.domain import registry

OLD, NEW, NEXT = "old.v1", "new.v1", "next.v1"


@pytest.fixture(autouse=True)
def book(place, monkeypatch):
    define(place, "a", "b")
    place.define("chores.yml", {"name": "chores", "action_types": [{"name": "sweep"}]})
    monkeypatch.setitem(registry.TOPIC_FORMATS, NEW, 2)


def append(app, *topics, run_id="r", after=0):
    rows = [StoredEvent(run_id, n, topic, b"{}") for n, topic in enumerate(topics, after + 1)]
    return app.workspace.log.insert_events(rows)


def test_the_format_rises_with_the_first_run_under_new_rules_and_not_before(place, location):
    app, other = place.open(store=location), place.open(store=location)
    run_id = app.guidance.start("chores", "Tidy up").run_id
    app.playbooks.available(), app.statistics.stats(), app.workspace.overview.rebuild()
    with pytest.raises(waypost.InvalidInput):
        Walk(app, task="\ud800")
    assert format_of(app.project.store) == 1
    Walk(app)
    assert format_of(app.project.store) == 2
    other.guidance.report(run_id, "sweep"), Walk(other)
    assert audit(app.workspace).ok


@pytest.mark.parametrize("before", [0, 250])
def test_a_new_topic_raises_the_format_only_if_its_write_succeeds(place, location, before):
    app = place.open(store=location)
    append(app, OLD)
    untouched = contents(app.project.store)
    with pytest.raises(Conflict):
        append(app, *[OLD] * before, NEW)
    assert contents(app.project.store) == untouched
    append(app, *[OLD] * before, NEW, after=1)
    assert format_of(app.project.store) == 2


def test_programs_that_raise_the_format_at_once_all_succeed(place, location):
    apps, barrier = [place.open(store=location) for _ in range(4)], Barrier(4)

    def start(app):
        barrier.wait()
        return Walk(app).id

    with ThreadPoolExecutor(4) as pool:
        started = set(pool.map(start, apps))
    assert {run.run_id for run in apps[0].runs.listing().runs} == started
    assert audit(apps[0].workspace).ok


@pytest.mark.parametrize("topic", [OLD, NEW])
def test_the_next_format_stops_this_program_in_its_turn(place, location, monkeypatch, topic):
    stopped, latest = place.open(store=location), formats.LATEST_FORMAT
    append(stopped, topic)
    with monkeypatch.context() as later:
        later.setattr(formats, "LATEST_FORMAT", latest + 1)
        later.setitem(registry.TOPIC_FORMATS, NEXT, latest + 1)
        append(newer := place.open(store=location), NEXT, after=1)
    before = contents(newer.project.store)
    with pytest.raises(waypost.StoreError, match=f"now has format {latest + 1}, so upgrade"):
        append(stopped, NEW, after=2)
    assert contents(newer.project.store) == before


def test_a_role_that_may_not_add_triggers_is_told_so_and_raises_nothing(place, postgres):
    owner = place.open(store=f"{postgres.url}?schema=granted")
    postgres.sql("DROP FUNCTION granted.waypost_refuse_format CASCADE")  # as 0.1.0 made a store
    postgres.sql(
        "CREATE ROLE writer LOGIN PASSWORD 'writer'; GRANT USAGE ON SCHEMA granted TO writer; "
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA granted TO writer; "
        "GRANT USAGE ON ALL SEQUENCES IN SCHEMA granted TO writer"
    )
    url = f"postgresql://writer:writer@127.0.0.1:{postgres.port}/postgres?schema=granted"
    app = place.open(store=url)
    app.guidance.start("chores", "Tidy up")
    before = contents(owner.project.store)
    for grant in ("CREATE ON SCHEMA granted", "TRIGGER ON ALL TABLES IN SCHEMA granted"):
        with pytest.raises(waypost.StoreError, match=r"permission denied.*ask its owner"):
            Walk(app)
        assert contents(owner.project.store) == before
        postgres.sql(f"GRANT {grant} TO writer")
    Walk(app)
    assert format_of(owner.project.store) == 2


def test_a_raised_schema_can_be_renamed(place, postgres):
    with Place(place.folder) as first:
        run_id = Walk(first.open(store=f"{postgres.url}?schema=first_name")).id
    postgres.sql("ALTER SCHEMA first_name RENAME TO second_name")
    app = place.open(store=f"{postgres.url}?schema=second_name")
    assert app.playbooks.next_step(run_id, 0).step.id == "a"


def test_sqlites_own_tools_check_compact_and_copy_a_raised_store(place):
    run_id, copy = Walk(place.open()).id, place.folder / "copy.db"
    with closing(sqlite3.connect(place.store)) as store, closing(sqlite3.connect(copy)) as loaded:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        store.execute("VACUUM")
        loaded.executescript("\n".join(store.iterdump()))
    for path in (place.store, copy):
        assert place.open(store=path).playbooks.next_step(run_id, 0).step.id == "a"


def test_a_dump_of_a_raised_schema_loads_again(place, postgres):
    url, dump = f"{postgres.url}?schema=dumped", place.folder / "dump.sql"
    with Place(place.folder) as first:
        run_id = Walk(first.open(store=url)).id
    tools = binaries()
    subprocess.run([tools / "pg_dump", "-n", "dumped", "-f", dump, postgres.url], check=True)
    postgres.sql("DROP SCHEMA dumped CASCADE")
    subprocess.run(
        [tools / "psql", "-qXv", "ON_ERROR_STOP=1", "-f", dump, postgres.url], check=True
    )
    assert place.open(store=url).playbooks.next_step(run_id, 0).step.id == "a"
