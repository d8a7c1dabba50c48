"""Saved projections always answer as a plain fold of the log would."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import get_ident

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import Place
from tests.fixtures.servers import until
from tests.fixtures.stores import STEPS, busy, edit_text, large, plain_runs, problems, sql, wander
from waypost.application.audit.service import audit, rebuild
from waypost.application.eventstore import saved_projection
from waypost.domain.core.errors import StoreError
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.overview import Overview

TABLES = {
    "overview": (Overview, ("runs", "totals", "requests", "damage")),
    "priors": (Priors, ("models", "trails")),
}


@pytest.fixture(autouse=True)
def _save_often(monkeypatch):
    monkeypatch.setattr(saved_projection, "SAVE_EVERY", 7)
    monkeypatch.setattr(saved_projection, "BYTES_PER_EVENT", 1_000_000)
    monkeypatch.setattr("waypost.application.eventstore.rebuild.PACK_EVERY", 1)


def assert_true_to_the_log(app):
    workspace = app.workspace
    for name, (build, tables) in TABLES.items():
        plain = build()
        for record in workspace.records():
            plain.fold([record])
        for table in tables:
            rows = getattr(workspace, name).rows(lambda p, table=table: getattr(p, table))
            assert rows == getattr(plain, table)
    runs = workspace.overview.rows(lambda overview: overview.runs)
    unfinished = {run_id for run_id, run in runs.items() if not run.finished}
    assert {run.run_id for run in workspace.open_runs().all()} == unfinished


def count_reads(app):
    """The size of each page that the app reads from here on."""
    sizes, read = [], app.workspace.log.select_notifications

    def counted(after, limit):
        rows = read(after, limit)
        sizes.append(len(rows))
        return rows

    app.workspace.log.select_notifications = counted
    return sizes


class CountedLock:
    """Notes each thread that asks for a lock."""

    def __init__(self, lock):
        self._lock, self.callers = lock, set()

    def __enter__(self):
        self.callers.add(get_ident())
        self._lock.acquire()

    def __exit__(self, *_):
        self._lock.release()


DAMAGE = [
    "DELETE FROM waypost_projections",
    "DELETE FROM waypost_projections WHERE key = ''",
    "UPDATE waypost_projections SET state = 'junk' WHERE key = ''",
    "UPDATE waypost_projections SET state = replace(state, 'version\":', 'version\":9') "
    "WHERE key = ''",
    "UPDATE waypost_projections SET state = replace(state, 'hash\":\"', 'hash\":\"0') "
    "WHERE key = ''",
    "UPDATE waypost_projections SET state = x'' WHERE name = 'overview.runs'",
    "UPDATE waypost_projections SET state = substr(state, 1, 20) WHERE key = 'book'",
    "UPDATE waypost_projections SET state = CAST(replace(state, 'plan', 'plot') AS BLOB)",
]


@settings(max_examples=12)
@given(seed=st.integers(0, 10_000))
def test_callers_that_write_read_rebuild_and_meet_damage_in_any_order_agree(tmp_path_factory, seed):
    dice = random.Random(seed)
    with Place(tmp_path_factory.mktemp("project")) as place:
        define(place, *STEPS)
        apps = [place.open() for _ in range(3)]
        for n in range(16):
            app, roll = dice.choice(apps), dice.random()
            if roll < 0.55:
                wander(app, seed * 100 + n, runs=2, moves=dice.randrange(10))
            elif roll < 0.65:
                rebuild(app.workspace)
            elif roll < 0.8:
                sql(place.store, dice.choice(DAMAGE))
            else:
                assert_true_to_the_log(app)
        for app in [*apps, place.open()]:
            assert_true_to_the_log(app)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_rows_are_rebuilt_and_saved_by_the_next_reader(place, damage):
    define(place, *STEPS)
    wander(place.open(), seed=2, moves=20)
    sql(place.store, damage)
    assert_true_to_the_log(place.open())
    assert problems(place) == {}


def test_processes_that_share_a_store_count_each_event_once_through_rebuilds_and_audits(place):
    app = large(place, 1_000)
    with busy(place, writers=3) as writers:
        for _ in range(3):
            assert audit(app.workspace).problems == []
            rebuild(app.workspace)
            app.statistics.stats()
            assert all(writer.stdout.readline() for writer in writers)
    assert problems(place) == {}
    assert_true_to_the_log(app)


def test_threads_that_share_a_projection_count_each_event_once(place, location):
    define(place, *STEPS)
    apps = [place.open(store=location) for _ in range(2)]

    def work(n):
        wander(apps[n % 2], seed=n, runs=2, moves=10)
        (rebuild if n % 3 == 0 else audit)(apps[n % 2].workspace)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(6)))
    assert audit(apps[0].workspace).problems == []
    for app in apps:
        assert_true_to_the_log(app)


def test_readers_that_wait_share_a_poll_but_never_one_that_began_before_they_came(
    place, monkeypatch
):
    monkeypatch.setattr(saved_projection, "SAVE_EVERY", 1_000)
    (first,) = plain_runs(place, 1)
    workspace = place.open().workspace
    overview, poll, polls = workspace.overview, workspace.log.sizes_in_log, []
    overview.read(lambda _: None)
    overview._lock = lock = CountedLock(overview._lock)
    late = []

    def runs():
        return set(overview.rows(lambda o: o.runs))

    def overtaken(*arguments):
        polls.append(sizes := poll(*arguments))
        if len(polls) == 1:
            plain_runs(place, 1)
            late.extend(pool.submit(runs) for _ in range(5))
            until(lambda: len(lock.callers) == 6)
        return sizes

    workspace.log.sizes_in_log = overtaken
    with ThreadPoolExecutor(5) as pool:
        assert runs() == {first}
    assert [len(each.result()) for each in late] == [2] * 5
    assert len(polls) == 2


def test_a_step_does_not_wait_for_a_reader_and_the_next_reader_sees_it(place):
    define(place, "a", "b", "c")
    app = place.open()
    walk, overview = Walk(app), app.workspace.overview
    walk.to(0)
    with ThreadPoolExecutor(1) as pool:
        overview.read(lambda _: pool.submit(app.playbooks.next_step, walk.id, 1).result(60))
    sizes = count_reads(app)
    assert overview.read(lambda o: o.runs.get(walk.id).step, poll=False) == "b"
    assert sizes == []
    assert_true_to_the_log(app)


def test_a_scan_of_saved_rows_is_not_repeated_until_they_are_saved_again(place):
    define(place, "a", "b", "c")
    app = place.open()
    walks = [Walk(app) for _ in range(3)]
    for walk in walks:
        walk.through(0, 1)
    store, scans = app.workspace.projection_store, []
    highest = store.highest
    store.highest = lambda *arguments: scans.append(arguments) or highest(*arguments)
    for _ in range(3):
        assert len(app.workspace.open_runs().latest(5)) == 3
    assert len(scans) == 1
    walks[0].through(2, 3)
    plain_runs(place, 2, app)
    assert {run.run_id for run in app.workspace.open_runs().latest(5)} == {w.id for w in walks[1:]}


def test_a_new_process_reads_only_what_came_after_the_last_save(place):
    large(place, 2_000).statistics.stats()
    app = place.open()
    sizes = count_reads(app)
    app.statistics.stats()
    assert sum(sizes) == 1  # the event at the tracking position


def test_a_projection_far_behind_catches_up_over_many_pages(place, monkeypatch):
    monkeypatch.setattr("waypost.application.eventstore.paging.PAGE", 100)
    monkeypatch.setattr(saved_projection, "SAVE_EVERY_IN_BULK", 250)
    assert_true_to_the_log(large(place, 1_000))
    assert problems(place) == {}


def test_a_rebuild_is_not_undone_by_a_server_that_held_the_wrong_rows(place):
    plain_runs(place, 2)
    server = place.open()
    rebuild(server.workspace)
    server.workspace.overview.read(lambda o: setattr(o.totals.get("book").current, "runs", 99))
    rebuild(place.open().workspace)
    plain_runs(place, 1, server)
    assert place.open().statistics.stats().definitions[0].runs == 3


def test_a_fold_that_is_cut_short_counts_nothing_twice(place, monkeypatch):
    reader = place.open()
    reader.runs.listing()
    monkeypatch.setattr(saved_projection, "SAVE_EVERY", 1_000)
    plain_runs(place, 2)
    fold = Overview.fold

    def interrupted(overview, records):
        fold(overview, records[:5])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Overview, "fold", interrupted)
        reader.runs.listing()
    assert_true_to_the_log(reader)


@pytest.mark.parametrize("blank_hash", [False, True])
def test_a_changed_event_is_not_counted_whatever_became_of_its_hash(place, blank_hash):
    (run_id,) = plain_runs(place, 1)
    workspace = place.open().workspace
    closed = next(r for r in workspace.records() if (r.run_id, r.version) == (run_id, 4))
    edit_text(place, run_id, 4, '"passed"', '"failed"')
    if blank_hash:
        edit_text(place, run_id, 4, closed.hash, "")
    workspace = place.open().workspace
    rebuild(workspace)
    assert workspace.overview.rows(lambda o: o.runs)[run_id].damaged
    assert workspace.overview.rows(lambda o: o.totals)["book"].current.steps["a"].failed == 0


def test_a_shelf_that_cannot_be_written_stops_neither_steps_nor_answers(place):
    plain_runs(place, 2)
    sql(place.store, DAMAGE[-1].replace("plan", "book"))
    app = place.open()

    def refuse(*_, **__):
        raise StoreError("Store unavailable", "It is read-only.")

    app.workspace.projection_store.save = refuse
    assert Walk(app).through(0, 1, 2, 3).status == "finished"
    assert_true_to_the_log(app)
