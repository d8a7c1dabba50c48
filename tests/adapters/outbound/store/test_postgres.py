"""What only PostgreSQL needs: schemas, URLs, passwords, and commits whose answer is lost."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from eventsourcing.persistence import OperationalError
from eventsourcing.postgres import PostgresApplicationRecorder
from msgspec.structs import astuple

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.postgres import PASSWORD
from tests.fixtures.project import Place
from tests.fixtures.routines import wait_for
from tests.fixtures.servers import LONG, skips
from tests.fixtures.stores import format_of
from waypost.adapters.outbound.store.opening import open_store
from waypost.adapters.outbound.store.postgres.recorder import PostgresRecorder
from waypost.adapters.outbound.store.schema import TABLES
from waypost.application.eventstore.ports import Conflict, StoredEvent


def test_projects_get_a_schema_each_and_a_copy_at_any_path_finds_its_own(postgres, tmp_path):
    with Place(tmp_path / "Shop API") as shop, Place(tmp_path / "blog") as blog:
        shop.define("long.yml", LONG)
        with waypost.open(shop.folder, store=postgres.url) as app:
            run_id = app.playbooks.select("long").run_id
        assert (shop.folder / ".waypost/postgres-schema").read_text() == "waypost_shop_api\n"
        assert blog.open(store=postgres.url).runs.listing().runs == []

        elsewhere = shutil.copytree(shop.folder, tmp_path / "srv" / "app")
        (elsewhere / ".waypost/postgres-schema").write_bytes(b"\xef\xbb\xbfwaypost_shop_api\r\n")
        with waypost.open(elsewhere, store=postgres.url) as replica:
            assert [run.run_id for run in replica.runs.listing().runs] == [run_id]

    with Place(tmp_path / "other" / "shop-api") as namesake:
        with pytest.raises(waypost.InvalidInput, match=r"add \?schema=waypost_shop_api"):
            namesake.open(store=postgres.url)
        joined = namesake.open(store=f"{postgres.url}?schema=waypost_shop_api")
        assert joined.runs.listing().runs[0].run_id == run_id


def test_first_starts_that_race_agree_on_the_projects_schema(postgres, tmp_path):
    def store_id(_):
        with closing(open_store(postgres.url, tmp_path)) as store:
            return store.log.store_id

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(store_id, range(6)))) == 1


def test_reading_makes_neither_a_schema_nor_a_file(postgres, tmp_path):
    before = postgres.sql("SELECT nspname FROM pg_namespace ORDER BY 1")
    open_store(postgres.url, tmp_path, create=False).close()
    assert postgres.sql("SELECT nspname FROM pg_namespace ORDER BY 1") == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://waypost:hunter2@{server}/postgres", "password authentication failed"),
        ("postgres://waypost@{server}/postgres?password=hunter2", "authentication failed"),
        ("postgresql://waypost:{password}@{server}/nowhere", '"nowhere" does not exist'),
        ("postgresql://waypost:{password}@{server}/postgres?sslmode=require", "support SSL"),
        ("postgresql://waypost:{password}@{server}/postgres?schema=a;b", "a schema's name"),
        ("postgresql://waypost:{password}@{server}/postgres?shema=a", "cannot be read"),
        ("postgresql://waypost:hunter2%zz@{server}/postgres", "percent-encode"),
        ("postgresql://waypost:a@hunter2@{server}/postgres", "percent-encode"),
        ("postgresql://waypost:hunter2/b@{server}/postgres", "percent-encode"),
        ("postgresql://127.0.0.1:hunter2", "cannot be read"),
        ("postgresql+psycopg://waypost:hunter2@{server}/postgres", "starts postgresql://"),
        ("postgresql:/waypost:hunter2@{server}/postgres", "starts postgresql://"),
        ("host=127.0.0.1 password=hunter2", "starts postgresql://"),
    ],
)
def test_a_url_that_fails_names_the_cause_and_never_the_password(postgres, place, url, cause):
    with pytest.raises(waypost.WaypostError, match=cause) as raised:
        place.open(store=url.format(server=f"127.0.0.1:{postgres.port}", password=PASSWORD))
    assert "hunter2" not in raised.value.message
    assert PASSWORD not in raised.value.message


def test_a_schema_may_be_named_by_a_word_of_sql(postgres, tmp_path):
    with closing(open_store(f"{postgres.url}?schema=default", tmp_path)) as store:
        store.log.insert_events([StoredEvent("a", 1, "t", b"")])
    assert postgres.sql('SELECT originator_id FROM "default".stored_events') == [("a",)]


def test_a_locale_that_ignores_case_and_hyphens_still_completes_run_ids(postgres, tmp_path):
    postgres.sql("CREATE DATABASE worded TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    with closing(open_store(postgres.url.replace("/postgres", "/worded"), tmp_path)) as store:
        store.log.insert_events(
            [StoredEvent(run_id, 1, "t", b"") for run_id in ("ab1", "aB2", "ab3")]
        )
        assert store.log.run_ids("ab", 6) == ["ab1", "ab3"]


def test_a_role_needs_only_its_own_schema_and_its_commits_are_always_synced(postgres, tmp_path):
    postgres.sql("CREATE ROLE modest LOGIN PASSWORD 'p@ss/word'")
    postgres.sql("ALTER ROLE modest SET synchronous_commit = off")
    url = f"postgresql://modest:p%40ss%2Fword@127.0.0.1:{postgres.port}/postgres?schema=modest"
    with pytest.raises(waypost.StoreError, match=r"permission denied.*ask its owner"):
        open_store(url, tmp_path)
    postgres.sql("CREATE SCHEMA modest AUTHORIZATION modest")
    with closing(open_store(url, tmp_path)) as store:
        assert store.database.query("SHOW synchronous_commit") == [("on",)]


def test_a_destroyed_key_is_gone_from_the_tables_file(postgres, tmp_path):
    with closing(open_store(postgres.fresh(), tmp_path)) as store:

        def on_disk():
            postgres.sql("CHECKPOINT")
            [(path,)] = store.database.query("SELECT pg_relation_filepath('waypost_keys')")
            return (postgres.data / path).read_bytes()

        store.keys.add("a", b"the secret of a")
        store.keys.add("b", b"the secret of b")
        assert b"the secret of a" in on_disk()
        with psycopg.connect(postgres.url) as reader:
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            with pytest.raises(waypost.StoreError, match="again"):
                store.keys.destroy("a")
        store.keys.destroy("a")
        assert b"the secret of a" not in on_disk()
        assert b"the secret of b" in on_disk()


class TestAConnectionThatBreaksDuringACommit:
    """Skipping is not idempotent: a command that is decided twice passes over two steps."""

    @pytest.fixture(autouse=True)
    def _run(self, postgres, place, monkeypatch):
        place.define("long.yml", LONG)
        url = postgres.fresh()
        self.app, self.other = place.open(store=url), place.open(store=url)
        self.run_id = self.app.playbooks.next_step(workflow_id="long").run_id
        self.tries = []
        self.insert = insert = PostgresRecorder._commit

        def breaking(*arguments, **options):
            if not self.tries:
                return insert(*arguments, **options)
            self.tries.pop(0)(*arguments, **options)
            raise OperationalError from psycopg.OperationalError("server closed the connection")

        monkeypatch.setattr(PostgresRecorder, "_commit", breaking)

    @pytest.mark.parametrize("committed", [True, False])
    def test_takes_the_step_once_whether_or_not_it_committed(self, committed):
        self.tries = [self.insert if committed else lambda *_, **__: None]
        assert self.app.playbooks.skip_step(self.run_id, "mine").step.id == "s1"
        assert skips(self.other) == ["mine"]
        assert self.app.runs.listing().runs == self.other.runs.listing().runs

    def test_does_not_take_another_writers_step_for_its_own(self):
        self.tries = [lambda *_, **__: self.other.playbooks.skip_step(self.run_id, "theirs")]
        assert self.app.playbooks.skip_step(self.run_id, "mine").step.id == "s2"
        assert skips(self.other) == ["theirs", "mine"]

    def test_says_so_when_it_cannot_tell_and_a_repeat_is_harmless(self):
        self.tries = [self.insert, lambda *_, **__: None]
        with pytest.raises(waypost.StoreError, match="may or may not be recorded"):
            self.app.playbooks.skip_step(self.run_id, "mine", request_id="r")
        assert self.app.playbooks.skip_step(self.run_id, "mine", request_id="r").step.id == "s1"
        assert skips(self.other) == ["mine"]

    def test_gives_the_positions_of_several_runs_rows_that_were_committed(self):
        rows = [StoredEvent(run, version, "t", b"{}") for version in (1, 2) for run in "ba"]
        log, self.tries = self.app.workspace.log, [self.insert]
        head = log.max_notification_id()
        positions = log.insert_events(rows)
        stored = log.select_notifications(head + 1, 10)
        assert [astuple(row) for row in stored] == [
            (*astuple(row), position) for row, position in zip(rows, positions, strict=True)
        ]


@pytest.mark.skipif(sys.platform != "linux", reason="psycopg traces only there")
def test_an_append_of_many_runs_and_a_poll_that_finds_nothing_are_one_round_trip_each(
    postgres, tmp_path
):
    """The server ends each round trip with ReadyForQuery, which libpq's trace shows."""
    rows = [StoredEvent(f"run-{n}", version, "t", b"{}") for n in range(50) for version in (1, 2)]
    with closing(open_store(postgres.fresh(), tmp_path)) as store:
        log, pool = store.log, store.database.datastore.pool
        pool.resize(1, 1)
        head = log.insert_events([StoredEvent("first", 1, "t", b"{}")])[0]
        with (tmp_path / "trace").open("w") as trace:
            with pool.connection() as connection:
                connection.prepare_threshold = None  # preparing is a round trip, once
                connection.pgconn.trace(trace.fileno())
            assert log.insert_events(rows) == list(range(head + 1, head + 101))
            assert log.sizes_in_log(head + 100, None, 10) == []
            connection.pgconn.untrace()
    assert (tmp_path / "trace").read_text().count("ReadyForQuery") == 2


def test_a_conflict_in_one_run_stores_no_row_of_the_others_which_can_be_sent_again(
    postgres, tmp_path
):
    taken, *free = [StoredEvent(run, 1, "t", b"{}") for run in "abc"]
    with closing(open_store(postgres.fresh(), tmp_path)) as store:
        store.log.insert_events([taken])
        with pytest.raises(Conflict):
            store.log.insert_events([free[0], taken, free[1]])
        store.log.insert_events(free)
        assert [row.originator_id for row in store.log.select_notifications(1, 10)] == list("abc")


def test_a_reader_that_follows_racing_writers_misses_no_position(postgres, tmp_path):
    """It would if a row could get its position before its statement had the lock."""
    url, seen = postgres.fresh(), []

    def write(run):
        with closing(open_store(url, tmp_path)) as own:
            for version in range(0, 200, 2):
                own.log.insert_events([StoredEvent(run, version + n, "t", b"{}") for n in (1, 2)])

    with closing(open_store(url, tmp_path)) as store, ThreadPoolExecutor(4) as pool:
        writers, is_over = [pool.submit(write, run) for run in "abcd"], False
        while not is_over:
            is_over = all(writer.done() for writer in writers)
            rows = store.log.select_notifications(seen[-1] + 1 if seen else 1, 1_000)
            seen += [row.id for row in rows]
    assert [writer.exception() for writer in writers] == [None] * 4
    assert seen == list(range(1, 801))


def test_an_append_wakes_those_who_listen_as_the_librarys_subscriptions_do(postgres, tmp_path):
    with (
        closing(open_store(postgres.fresh(), tmp_path)) as store,
        psycopg.connect(postgres.url, autocommit=True) as listener,
    ):
        listener.execute(f"LISTEN {store.log.channel_name}")
        store.log.insert_events([StoredEvent("a", 1, "t", b"")])
        assert list(listener.notifies(timeout=30, stop_after=1))


def test_maintenance_blocks_no_append_not_even_the_one_that_raises_the_format(postgres, place):
    define(place, "a", "b")
    app = place.open(store=postgres.fresh())
    with app.project.store.database.transaction() as maintenance:
        maintenance.query(f"ANALYZE {', '.join(TABLES)}")
        assert Walk(app).through(0, 1).step.id == "b"
    assert format_of(app.project.store) == 2


@pytest.mark.parametrize("stalled", ["this program", "the first release"])
def test_an_append_waits_for_an_earlier_one_whichever_lock_that_took(postgres, tmp_path, stalled):
    """A trigger holds the first append between taking its position and committing."""
    url = postgres.fresh()
    with closing(open_store(url, tmp_path)) as store, ThreadPoolExecutor(3) as pool:
        database, log = store.database, store.log
        released = PostgresApplicationRecorder(database.datastore)  # locks the table, as that did
        database.query(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql "
            "AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END $$"
        )
        database.query(
            "CREATE TRIGGER stall AFTER INSERT ON stored_events FOR EACH ROW "
            "WHEN (NEW.originator_id = 'first') EXECUTE FUNCTION stall()"
        )
        first = log if stalled == "this program" else released
        appends = []
        with database.transaction() as gate:
            gate.query("SELECT pg_advisory_xact_lock(7)")
            for name, recorder in (("first", first), ("new", log), ("old", released)):
                row = StoredEvent(name, 1, "test.v1", b"{}")
                appends.append(pool.submit(recorder.insert_events, [row]))
                waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
                wait_for(lambda waiting=waiting: len(gate.query(waiting)) == len(appends), 10)
            assert log.select_notifications(1, 10) == []
        positions = [append.result()[0] for append in appends]
        assert (positions[0], sorted(positions)) == (1, [1, 2, 3])
