"""A store that is deleted, replaced or rewound under a live program acknowledges nothing more."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.postgres import binaries
from tests.fixtures.stores import sql


@pytest.fixture(autouse=True)
def book(place):
    define(place, *"abcdef")


def under_way(place, **settings):
    walk = Walk(place.open(**settings))
    walk.through(0, 1)
    return walk


def assert_refuses_everything(walk, cause):
    app = walk.app
    calls = (
        lambda: walk.to(2),
        lambda: walk.to(1),
        lambda: app.runs.finish(walk.id, "success"),
        app.runs.listing,
        app.workspace.log.max_notification_id,  # what /health asks
    )
    for call in calls:
        with pytest.raises(waypost.StoreError, match=cause):
            call()


def overwrite(target, source, size=-1):
    """From another process, since closing the file in this one would drop SQLite's locks."""
    script = (
        "import sys; _, target, source, size = sys.argv; "
        "data = open(source, 'rb').read(int(size)); open(target, 'wb').write(data)"
    )
    subprocess.run([sys.executable, "-c", script, target, source, str(size)], check=True)


posix = pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be removed there")


@posix
@pytest.mark.parametrize("files", ["events.db*", "events.db", "events.db-wal", "events.db-shm"])
@pytest.mark.parametrize("quiet_folder", [False, True])
def test_a_deleted_file_is_noticed(place, files, quiet_folder, monkeypatch):
    walk = under_way(place)
    if quiet_folder:
        monkeypatch.setattr("waypost.adapters.outbound.store.sqlite.files.SETTLED_NS", 20_000_000)
        time.sleep(0.03)
        walk.to(1)
    for file in place.store.parent.glob(files):
        file.unlink()
    assert_refuses_everything(walk, "was deleted or moved")


@posix
def test_a_program_that_drops_sqlites_locks_by_reading_its_own_store_is_stopped(place):
    walk = under_way(place)
    place.store.read_bytes()
    place.cli("runs")  # takes itself for the last user, and removes the write-ahead log
    assert_refuses_everything(walk, "events.db-wal was deleted")
    assert place.json("replay", walk.id)["current_step"] == "b"


@posix
def test_a_store_made_in_place_of_a_deleted_one_is_left_alone(place):
    walk = under_way(place)
    for file in place.store.parent.glob("events.db*"):
        file.unlink()
    other = under_way(place)
    assert_refuses_everything(walk, "was replaced")
    walk.app.project.store.close()
    assert [run["run_id"] for run in place.json("runs")["runs"]] == [other.id]


@posix
def test_a_moved_project_records_nothing_until_the_program_starts_again(place):
    walk, moved = under_way(place), place.folder.with_name("moved")
    place.folder.rename(moved)
    assert_refuses_everything(walk, "was deleted or moved")
    moved.rename(place.folder)
    assert_refuses_everything(walk, "was deleted or moved")
    assert place.open().playbooks.next_step(walk.id, 2).closed.id == "b"


@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_backup_copied_over_the_file_is_noticed(place, checkpointed):
    walk = Walk(place.open())
    walk.through(0, 1)
    place.cli("backup", "copy.db")
    if checkpointed:
        sql(place.store, "PRAGMA wal_checkpoint(TRUNCATE)")
    overwrite(place.store, place.folder / "copy.db")
    assert_refuses_everything(walk, "was overwritten")


@pytest.mark.parametrize("size", [0, 50, 8_192])
def test_a_file_that_is_cut_short_is_noticed(place, size):
    walk = Walk(place.open())
    sql(place.store, "PRAGMA wal_checkpoint(TRUNCATE)")
    walk.through(0, 1)
    overwrite(place.store, place.store, size)
    assert_refuses_everything(walk, "cut short")


def test_maintenance_and_a_change_of_folder_are_not_taken_for_damage(place, monkeypatch):
    monkeypatch.chdir(place.folder)
    walk = under_way(place, store="own.db")
    monkeypatch.chdir(place.folder.parent)
    store = place.folder / "own.db"
    sql(store, "CREATE TABLE ballast AS SELECT zeroblob(200000)")
    for position, statement in enumerate(["ANALYZE", "DROP TABLE ballast", "VACUUM"], 2):
        sql(store, statement)
        sql(store, "PRAGMA wal_checkpoint(TRUNCATE)")
        os.utime(store)
        assert walk.to(position).step.id == "abcdef"[position]


@pytest.mark.parametrize("grown_again", [False, True])
def test_a_store_restored_through_sqlite_is_noticed(place, grown_again):
    walk = Walk(place.open())
    with closing(sqlite3.connect(place.store)) as live, closing(sqlite3.connect("")) as copy:
        live.backup(copy)
        walk.through(0, 1)
        copy.backup(live)
    if grown_again:
        under_way(place)
    assert_refuses_everything(walk, "is gone or has changed")
    assert place.json("audit")["ok"]


@pytest.mark.parametrize("how", ["rewound", "grown_again", "made_anew"])
def test_a_schema_that_lost_events_is_noticed(place, postgres, how):
    url = postgres.fresh()
    walk, schema = under_way(place, store=url), url.rpartition("=")[2]
    if how == "made_anew":
        postgres.sql(f"DROP SCHEMA {schema} CASCADE")
        assert_refuses_everything(walk, "does not exist")
    else:
        postgres.sql(f"DELETE FROM {schema}.stored_events WHERE originator_version > 3")
    if how != "rewound":
        under_way(place, store=url)
    assert_refuses_everything(walk, "is gone or has changed")
    assert place.json("audit", "--store", url)["ok"]


def test_a_schema_restored_from_a_dump_is_noticed(place, postgres):
    url = postgres.fresh()
    walk, schema = Walk(place.open(store=url)), url.rpartition("=")[2]
    dump = [binaries() / "pg_dump", "--format=custom", f"--schema={schema}", postgres.url]
    dumped = subprocess.run(dump, check=True, capture_output=True).stdout
    walk.through(0, 1)
    restore = [binaries() / "pg_restore", "--clean", f"--dbname={postgres.url}"]
    subprocess.run(restore, input=dumped, check=True)
    assert_refuses_everything(walk, "is gone or has changed")
    assert place.open(store=url).playbooks.next_step(walk.id, 0).step.id == "a"


def test_positions_that_start_again_are_refused_and_not_retried_for_ever(place, postgres):
    url = postgres.fresh()
    walk, schema = under_way(place, store=url), url.rpartition("=")[2]
    postgres.sql(f"ALTER SEQUENCE {schema}.stored_events_notification_id_seq RESTART")
    with pytest.raises(waypost.StoreError, match="duplicate key"):
        walk.to(2)
