"""Disks, files and clocks that misbehave. Nothing acknowledged is lost, and the user is told."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from itertools import count

import pytest

import waypost
from tests.fixtures.project import WAYPOST
from tests.fixtures.servers import LONG, assert_each_once, in_process
from waypost.adapters.outbound.store.postgres import session as postgres_session
from waypost.adapters.outbound.store.sqlite import database as sqlite


@pytest.fixture(autouse=True)
def _long(place):
    place.define("long.yml", LONG)


def begin(app):
    return app.playbooks.next_step(workflow_id="long").run_id


def fill_then_free(app, run_id, free):
    """Write until refused. Once there is room, the same process goes on from the same call."""
    acknowledged = []
    with pytest.raises(waypost.StoreError, match=r"disk .*is full"):
        for n in count():
            reason = f"{n} " + "x" * 3_000
            app.playbooks.skip_step(run_id, reason, request_id=str(n))
            acknowledged.append(reason)
    assert app.runs.status(run_id).runs[0].current_step == f"s{n}"
    free()
    assert app.playbooks.skip_step(run_id, reason, request_id=str(n)).step.id == f"s{n + 1}"
    assert_each_once(app, [*acknowledged, reason])


def test_a_full_sqlite_database_refuses_the_step_and_recovers(place):
    app = place.open()
    run_id, query = begin(app), app.project.store.database.query
    query(f"PRAGMA max_page_count = {query('PRAGMA page_count')[0][0] + 10}")
    fill_then_free(app, run_id, lambda: query("PRAGMA max_page_count = 1000000"))


def test_a_disk_that_cuts_a_write_short_refuses_the_step_and_recovers(place):
    resource = pytest.importorskip("resource", reason="needs POSIX's limit on the size of a file")
    app = place.open()
    run_id, before = begin(app), resource.getrlimit(resource.RLIMIT_FSIZE)

    def free():
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

    resource.setrlimit(resource.RLIMIT_FSIZE, (300_001, before[1]))
    try:
        fill_then_free(app, run_id, free)
    finally:
        free()


def test_postgres_reporting_a_full_disk_refuses_the_step_and_recovers(place, postgres):
    """A trigger stands in for the disk, with the server's own error code."""
    app = place.open(store=postgres.fresh())
    run_id, query = begin(app), app.project.store.database.query
    query(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE disk_full; END $$"
    )
    query(
        "CREATE TRIGGER no_room AFTER INSERT ON stored_events FOR EACH ROW "
        "WHEN (NEW.originator_version > 20) EXECUTE FUNCTION no_room()"
    )
    fill_then_free(app, run_id, lambda: query("DROP TRIGGER no_room ON stored_events"))


def test_a_locked_store_can_be_read_and_a_write_gives_up_saying_why(place, location, monkeypatch):
    other = place.open(store=location)
    run_id = begin(other)
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0.1)
    monkeypatch.setattr(postgres_session, "LOCK_SECONDS", 0.1)
    app = place.open(store=location)
    with other.project.store.database.transaction() as holder:
        if "://" in location:
            holder.query("LOCK TABLE stored_events IN EXCLUSIVE MODE")
        assert place.open(store=location).runs.listing().runs[0].run_id == run_id
        with pytest.raises(waypost.StoreError, match="another program has kept it locked"):
            app.playbooks.skip_step(run_id, "once", request_id="r")
    app.playbooks.skip_step(run_id, "once", request_id="r")
    assert_each_once(app, ["once"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_read_only_file_can_be_read_and_a_write_is_refused_saying_why(place):
    as_user = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    if as_user and not shutil.which("setpriv"):
        pytest.skip("needs setpriv to give up root's right to write any file")

    def cli(*arguments):
        command = [*as_user, WAYPOST, *arguments]
        return subprocess.run(command, cwd=place.folder, capture_output=True, text=True)

    with waypost.open(place.folder) as app:
        run_id = begin(app)
        app.playbooks.skip_step(run_id, "before")
    before = place.store.read_bytes()
    place.store.chmod(0o444)
    place.store.parent.chmod(0o555)
    assert "check the permissions of the file and its folder" in cli("runs").stderr
    place.store.parent.chmod(0o755)
    assert run_id[:8] in cli("runs").stdout
    refusal = cli("finish", run_id, "--outcome", "failure")
    assert (refusal.returncode, "it is read-only" in refusal.stderr) == (1, True)
    assert place.store.read_bytes() == before
    for file in place.store.parent.glob("events.db*"):
        file.chmod(0o644)
    assert_each_once(place.open(), ["before"])


def test_a_read_only_postgres_can_be_read_and_a_write_is_refused_saying_why(place, postgres):
    url = postgres.fresh()
    run_id = begin(place.open(store=url))
    standby = place.open(store=f"{url}&options=-c%20default_transaction_read_only%3Don")
    assert standby.runs.status(run_id).runs[0].current_step == "s0"
    with pytest.raises(waypost.StoreError, match="read-only; connect to the primary"):
        standby.playbooks.skip_step(run_id, "refused")
    assert_each_once(place.open(store=url), [])


def test_a_truncated_file_is_named_as_damaged_and_left_as_it_is(place):
    with waypost.open(place.folder) as app:
        run_id = begin(app)
        for n in range(50):
            app.playbooks.skip_step(run_id, str(n))
    whole = place.store.read_bytes()
    for size in (15, 100, 4_096, len(whole) // 2, len(whole) - 4_096):
        place.store.write_bytes(whole[:size])
        for command in (["audit"], ["runs"], ["finish", run_id, "--outcome", "failure"]):
            done = in_process(place, *command)
            assert done.exit_code == 1, (size, command)
            assert "cut short" in done.output, (size, command)
        assert place.store.read_bytes() == whole[:size]


def test_a_loss_that_sqlite_cannot_see_is_found_by_audit(place):
    with waypost.open(place.folder) as app:
        run_id = begin(app)
        for n in range(50):
            app.playbooks.skip_step(run_id, str(n))
    whole = place.store.read_bytes()
    checkpoint = place.json("audit")["checkpoint"]
    for size in (len(whole) - 200, 0):
        place.store.write_bytes(whole[:size])
        assert in_process(place, "audit", "--expect", checkpoint).exit_code == 1


@pytest.mark.parametrize("what", ["text", "database", "folder"])
def test_a_foreign_file_is_refused_and_left_as_it_is(place, what):
    if what == "text":
        place.store.write_text("Milk, eggs, flour.\n" * 100)
    elif what == "database":
        with closing(sqlite3.connect(place.store)) as theirs:
            theirs.execute("CREATE TABLE recipes (name)")
    else:
        place.store.mkdir()
    before = {file: file.is_file() and file.read_bytes() for file in place.store.parent.iterdir()}
    for command in (["runs"], ["token", "add", "ada"]):
        done = in_process(place, *command)
        assert done.exit_code == 1
        assert str(place.store) in done.stderr
        assert "choose another --store" in done.stderr.lower()
    assert before == {f: f.is_file() and f.read_bytes() for f in place.store.parent.iterdir()}


def test_a_clock_that_steps_back_changes_no_order_and_makes_no_time_negative(
    place, location, monkeypatch
):
    class Unsteady(datetime):
        behind = timedelta()

        @classmethod
        def now(cls, zone):
            return datetime.now(zone) - cls.behind

    monkeypatch.setattr("waypost.adapters.project.datetime", Unsteady)
    app = place.open(store=location)
    run_id = begin(app)
    for n, hours in enumerate([0, 1, 48, 48, 0], 1):
        Unsteady.behind = timedelta(hours=hours)
        app.playbooks.next_step(run_id, n, note=str(n))

    assert app.runs.replay(run_id).completed == ["s0", "s1", "s2", "s3", "s4"]
    assert_each_once(app, ["1", "2", "3", "4", "5"])
    statistics = in_process(place, "stats", "--json", "--store", location).stdout
    assert "_ms" in statistics
    assert '":-' not in statistics
