"""What every store must do. Each test runs on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Barrier

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from waypost.adapters.outbound.store.opening import open_store
from waypost.application.eventstore.ports import Conflict, Notification, StoredEvent
from waypost.domain.core.errors import InvalidInput, NotFound, Refused, StoreError


@pytest.fixture
def opening(location, tmp_path):
    """Each call stands for another process."""
    with ExitStack() as stack:
        yield lambda **how: stack.enter_context(closing(open_store(location, tmp_path, **how)))


def rows(run_id, *versions):
    return [StoredEvent(run_id, version, "test.v1", b'{"n":%d}' % version) for version in versions]


def at_once(function, times):
    barrier = Barrier(times)

    def call(n):
        barrier.wait()
        return function(n)

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(call, range(times)))


def test_appended_rows_come_back_byte_for_byte_by_run_and_by_position(opening):
    log, other = opening().log, opening().log
    assert (
        log.max_notification_id(),
        log.last_event("a"),
        log.select_notifications(1, 10),
        log.select_events("a"),
    ) == (0, None, [], [])
    sent = [*rows("a", 1, 2), StoredEvent("b", 1, "test.v1", bytes(range(256))), *rows("a", 3)]
    positions = [*log.insert_events(sent[:3]), *log.insert_events(sent[3:])]
    stored = [
        Notification(*astuple(row), position) for position, row in zip(positions, sent, strict=True)
    ]

    assert other.store_id == log.store_id
    assert other.select_notifications(1, 10) == stored
    assert other.select_notifications(positions[0] + 1, 2) == stored[1:3]
    assert other.select_events("a", gt=1) == [stored[1], stored[3]]
    assert (other.last_event("a"), other.max_notification_id()) == (stored[3], positions[3])


@pytest.mark.parametrize("size", [3, 2_000])
def test_a_conflict_anywhere_in_a_batch_appends_none_of_it(opening, size):
    log = opening().log
    log.insert_events(rows("taken", 1))
    batch = rows("new", *range(1, size))
    with pytest.raises(Conflict):
        log.insert_events([*batch, *rows("taken", 1)])
    assert log.select_events("new") == []
    assert list(log.insert_events(batch)) == [row.id for row in log.select_events("new")]


def test_of_writers_racing_for_one_version_exactly_one_wins(opening):
    logs = [opening().log for _ in range(4)]

    def wins(n):
        try:
            return bool(logs[n].insert_events(rows("run", 1, 2)))
        except Conflict:
            return False

    assert sum(at_once(wins, 4)) == 1


def test_a_reader_that_follows_busy_writers_misses_nothing(opening):
    logs = [opening().log for _ in range(4)]
    seen = []

    def work(n):
        for version in range(1, 41):
            if n:
                logs[n].insert_events(rows(f"run-{n}", version))
            else:
                seen.extend(logs[0].select_notifications(seen[-1].id + 1 if seen else 1, 1_000))

    at_once(work, 4)
    assert seen + logs[0].select_notifications(seen[-1].id + 1 if seen else 1, 1_000) == logs[
        0
    ].select_notifications(1, 1_000)
    assert len(logs[0].select_notifications(1, 1_000)) == 120


def test_run_ids_are_completed_from_a_prefix(opening):
    log = opening().log
    for run_id in ("ab1", "ab2", "a-b", "aB3", "ac", "a%", "b"):
        log.insert_events(rows(run_id, 1, 2))
    assert log.run_ids("ab", 6) == ["ab1", "ab2"]
    assert log.run_ids("a", 3) == ["a%", "a-b", "aB3"]
    assert log.run_ids("a%", 6) == ["a%"]
    assert log.run_ids("z", 6) == log.run_ids("a\0", 6) == log.select_events("a\0") == []


def test_a_projection_is_saved_only_over_the_tracking_position_that_was_seen(opening):
    projection_store, other = opening().projection_store, opening().projection_store
    first = [("t", "a", "open", b"1"), ("t", "b", None, b"2"), ("u", "a", "x", b"3")]
    assert not projection_store.save("v", b"never saved", b"m1", first, afresh=False)
    assert projection_store.save("v", b"", b"m1", first, afresh=True)
    assert not other.save("v", b"", b"m2", [("t", "a", None, b"lost")], afresh=True)
    assert other.load("v", "t", "a") == (b"m1", b"1")
    assert other.load("v", "t", "z") == (b"m1", None)
    assert other.scan("v", "t") == (b"m1", {"a": b"1", "b": b"2"})
    assert other.highest("v", "t", "o", "p", 5) == (b"m1", {"a": b"1"})
    assert other.highest("v", "t", "a", "b", 5) == (b"m1", {})
    assert other.scan("v", "t", True) == other.scan("v", "t", "open") == (b"m1", {"a": b"1"})

    assert other.save("v", b"m1", b"m2", [("t", "a", None, None)], afresh=False)
    assert projection_store.scan("v", "t") == (b"m2", {"b": b"2"})
    assert projection_store.save("v", b"m2", b"m3", [], afresh=True)
    assert projection_store.scan("v", "u") == (b"m3", {})


def test_of_processes_saving_a_projection_at_once_exactly_one_wins(opening):
    stores = [opening().projection_store for _ in range(4)]
    seen = b""
    for turn in range(3):

        def save(n, seen=seen, turn=turn):
            tracking = b"%d %d" % (turn, n)
            return stores[n].save("v", seen, tracking, [("t", "k", None, tracking)], afresh=False)

        assert sum(at_once(save, 4)) == 1
        seen, state = stores[0].load("v", "t", "k")
        assert state == seen


def test_any_text_serves_as_a_key_or_a_tag(opening):
    projection_store = opening().projection_store

    @settings(max_examples=30)
    @given(st.sets(st.text("\0\1\2%?'\\é🙂 aA", min_size=1, max_size=4), min_size=1))
    def check(texts):
        saved = [("t", text, text, text.encode()) for text in texts]
        assert projection_store.save(
            "v", projection_store.load("v", "", "")[0], b"m", saved, afresh=True
        )
        assert projection_store.scan("v", "t")[1] == {text: text.encode() for text in texts}
        for text in texts:
            assert projection_store.load("v", "t", text)[1] == text.encode()
            assert list(projection_store.scan("v", "t", text)[1]) == [text]

    check()


def test_a_run_keeps_its_first_key_until_it_is_destroyed(opening):
    keys, other = opening().keys, opening().keys
    assert keys.add("a", b"first") == other.add("a", b"second") == b"first"
    keys.add("b", b"kept")
    other.destroy("a")
    assert (keys.get("a"), keys.all()) == (None, {"b": b"kept"})


def test_a_token_is_stored_as_a_hash_and_can_be_revoked_and_replaced(opening):
    store, other = opening(), opening().tokens
    assert not other.ever_issued()
    secret = store.tokens.add("ada", read_only=True)
    assert (other.find(secret).name, other.find(secret).read_only) == ("ada", True)
    assert other.find(secret[:-1]) is other.find("") is None
    assert secret[3:] not in repr(store.database.query("SELECT * FROM waypost_tokens"))
    with pytest.raises(Refused, match="revoke"):
        other.add("ada")
    with pytest.raises(InvalidInput):
        other.add("ada/1")
    with pytest.raises(NotFound):
        other.revoke("bob")

    other.revoke("ada")
    assert store.tokens.find(secret) is None
    assert store.tokens.ever_issued()
    assert not store.tokens.find(other.add("ada")).read_only


def test_a_failed_transaction_leaves_nothing_and_the_store_goes_on(opening):
    store = opening()
    with pytest.raises(StoreError), store.database.transaction() as sql:
        sql.query("INSERT INTO waypost_keys VALUES (?, ?)", ("a", b"key"))
        sql.query("SELECT * FROM no_such_table")
    assert store.keys.all() == {}


def test_first_starts_that_race_all_open_the_same_store(opening):
    assert len(set(at_once(lambda _: opening().log.store_id, 8))) == 1


def test_reading_creates_no_store(opening):
    first, second = opening(create=False), opening(create=False)
    assert first.log.max_notification_id() == 0
    assert first.log.store_id != second.log.store_id
    opening().log.insert_events(rows("a", 1))
    assert opening(create=False).log.last_event("a")


def test_a_newer_format_is_refused_and_left_as_it_was(opening):
    store = opening()
    store.log.insert_events(rows("a", 1))
    newer = store.database
    newer.query("UPDATE waypost_store SET value = '99' WHERE name = 'format'")
    newer.query("DROP TABLE waypost_keys")
    before = [newer.query(f"SELECT * FROM {table}") for table in ("waypost_store", "stored_events")]

    with pytest.raises(StoreError, match=r"has format 99.*Upgrade waypost"):
        opening()
    assert before == [newer.query(f"SELECT * FROM {t}") for t in ("waypost_store", "stored_events")]
    with pytest.raises(StoreError):
        newer.query("SELECT * FROM waypost_keys")


def test_another_programs_events_are_left_alone(opening):
    store = opening()
    store.log.insert_events(rows("a", 1))
    theirs = store.database
    for table in ("store", "keys", "projections", "tokens"):
        theirs.query(f"DROP TABLE waypost_{table}")
    with pytest.raises(StoreError, match="another program's data"):
        opening()


def test_a_store_that_lost_its_events_is_not_quietly_made_again(opening):
    opening().database.query("DROP TABLE stored_events")
    with pytest.raises(StoreError, match="lost its events"):
        opening()


def test_the_librarys_stock_recorder_reads_our_events(place, location, request):
    from eventsourcing import postgres, sqlite

    place.define("one.yml", {"name": "One", "steps": [{"id": "a", "prompt": "Do it."}]})
    app = place.open(store=location)
    run_id = app.playbooks.next_step(workflow_id="one").run_id
    if "://" in location:
        from tests.fixtures.postgres import PASSWORD

        datastore = postgres.PostgresDatastore(
            "postgres", "127.0.0.1", request.getfixturevalue("postgres").port, "waypost", PASSWORD,
            schema=location.partition("schema=")[2], originator_id_type="text",
        )  # fmt: skip
        recorder = postgres.PostgresApplicationRecorder(datastore)
    else:
        datastore = sqlite.SQLiteDatastore(location, originator_id_type="text")
        recorder = sqlite.SQLiteApplicationRecorder(datastore)
    with closing(datastore):
        theirs = [
            Notification(n.originator_id, n.originator_version, n.topic, n.state, n.id)
            for n in recorder.select_notifications(None, 100)
        ]
        assert theirs == app.workspace.log.select_notifications(1, 100)
        assert next(event.topic for event in recorder.select_events(run_id)) == "run.started.v1"
