"""Histories to examine, and ways to damage them as someone with the file could."""

import random
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from msgspec import Raw

from tests.playbooks import Walk, define, step
from waypost.adapters.outbound.store.backups import open_backup, restore_backups
from waypost.application.audit.service import audit
from waypost.application.eventstore import codec
from waypost.application.eventstore import definitions as pins
from waypost.domain.core.errors import WaypostError

STEPS = (
    "plan",
    step("design", required=False),
    "build",
    step("test", on_failure={"goto": "build", "max": 2}),
    step("review", approval="required"),
)


def plain_runs(place, count=3, app=None):
    """Finished runs of a playbook a, b, c. Each has 13 events, and version 4 closes a."""
    define(place, "a", "b", "c")
    app = app or place.open()
    walks = [Walk(app, task=f"Task {n}") for n in range(count)]
    for walk in walks:
        walk.to(0)
        walk.to(1, note="First note")
        walk.through(2, 3)
    for walk in walks:
        app.runs.finish(walk.id, "success")
    return [walk.id for walk in walks]


def wander(app, seed, runs=6, moves=60):
    """Interleaved runs of `STEPS` that skip, jump, fail, wait, are refused and end anyhow."""
    dice = random.Random(seed)
    modes = [None, None, "enforce"]
    walks = [Walk(app, task=f"Task {n}", mode=dice.choice(modes)) for n in range(runs)]
    at = dict.fromkeys(walks, 0)
    for n in range(moves):
        walk, roll = dice.choice(walks), dice.random()
        try:
            if roll < 0.7:
                position = at[walk] if roll < 0.6 else dice.randrange(6)
                result = dice.choice(["passed"] * 4 + ["failed"])
                reply = walk.to(position, result=result, request_id=f"{seed}-{n}")
                at[walk] = reply.next_step or 0
            elif roll < 0.8:
                walk.skip()
            elif roll < 0.96:
                walk.answer(roll < 0.92, "Not yet")
            else:
                app.runs.finish(walk.id, dice.choice(["success", "failure", "abandoned"]))
        except WaypostError:
            continue
    return [walk.id for walk in walks]


def multiply(source, target, events):
    """Fill a log with that many events or a few more: `source`'s runs, again under new ids."""
    records = [codec.decode(row) for row in source.read(0, 1_000_000)]
    at, batch, copy, written = datetime(2026, 1, 1, tzinfo=UTC), [], 0, 0
    while written + len(batch) < events:
        hashes = {}
        for r in records:
            pinned = r.run_id.startswith(pins.PREFIX)
            if pinned and (copy or target.last(r.run_id)):
                continue
            run_id = r.run_id if pinned else random.Random(f"{r.run_id}{copy}").randbytes(8).hex()
            at += timedelta(seconds=7.3 if r.call else 0)
            request_id = r.request_id and f"{r.request_id}-{copy}"
            draft = codec.Draft(at, r.actor, r.channel, r.event, r.call or None, request_id)
            row, sealed = codec.seal(draft, run_id, r.version, hashes.get(run_id, ""))
            hashes[run_id] = sealed.hash
            batch.append(row)
        copy += 1
        if len(batch) > 20_000:
            written, batch = written + len(target.append(batch)), []
    if batch:
        target.append(batch)


def large(place, events, seed=1):
    """A project with a long and varied history."""
    define(place, *STEPS)
    sample = place.open(store=place.folder / f"sample-{seed}.db")
    wander(sample, seed, runs=12, moves=160)
    app = place.open()
    multiply(sample.workspace.log, app.workspace.log, events)
    return app


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def tamper(place, statement, run_id, version):
    """`statement` is all of an UPDATE or a DELETE but its WHERE."""
    where = "WHERE originator_id = ? AND originator_version = ? RETURNING 1"
    assert sql(place.store, f"{statement} {where}", run_id, version)


def edit_text(place, run_id, version, old, new):
    change = f"UPDATE stored_events SET state = CAST(replace(state, '{old}', '{new}') AS BLOB)"
    tamper(place, change, run_id, version)


def rewrite(place, run_id, change):
    """Put `change(records)` in place of a run, with every hash made to fit."""
    log = place.open().workspace.log
    old = log.stream(run_id)
    sql(place.store, "DELETE FROM stored_events WHERE originator_id = ?", run_id)
    previous = ""
    for version, r in enumerate(change([codec.decode(row) for row in old]), 1):
        draft = codec.Draft(r.at, r.actor, r.channel, r.event, Raw(r.call) or None, r.request_id)
        row, sealed = codec.seal(draft, run_id, version, previous)
        previous = sealed.hash
        position = old[version - 1][0] if version <= len(old) else None
        columns = "rowid, originator_id, originator_version, topic, state"
        sql(
            place.store, f"INSERT INTO stored_events ({columns}) VALUES (?,?,?,?,?)", position, *row
        )


def flaws(place, expect=None):
    """What a new process's audit finds, by run and version."""
    found = audit(place.open().workspace, expect)
    assert found.ok == (not found.problems)
    return {(flaw.run_id, flaw.version): flaw.message for flaw in found.problems}


def rows_of(app):
    """The log without its positions, which differ from store to store."""
    return [row[1:] for row in app.workspace.log.read(0, 1_000_000)]


def small_disk(most_bytes):
    """For `preexec_fn`: no file of the process can grow past a size."""
    resource = pytest.importorskip("resource")
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))


_WRITER = """
import sys, threading, waypost
from waypost.application.eventstore import saved_projection as view
view.SAVE_EVERY = 25
stop = threading.Thread(target=sys.stdin.read)
stop.start()
with waypost.open(sys.argv[1]) as app:
    while stop.is_alive():
        run_id = app.playbooks.select("book").run_id
        for position in range(4):
            app.playbooks.next_step(run_id, position)
        app.runs.finish(run_id, "failure")
        print(flush=True)
        stop.join(0.005)
"""


@contextmanager
def busy(place, writers=2):
    """Processes that run `book` over and over, and save their views very often."""
    command = [sys.executable, "-c", _WRITER, place.folder]
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes = [
            stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(writers)
        ]
        assert all(process.stdout.readline() for process in processes)
        yield processes
        for process in processes:
            process.communicate()
            assert process.returncode == 0


def restore(app, *paths):
    with ExitStack() as stack:
        return restore_backups(app, [stack.enter_context(closing(open_backup(p))) for p in paths])


def outside_reader(folder):
    """DuckDB, with a view for each file of an export."""
    import duckdb

    connection = duckdb.connect()
    for file in folder.glob("*.parquet"):
        connection.read_parquet(str(file)).create_view(file.stem)
    return lambda query, *values: connection.sql(query, params=values).to_arrow_table().to_pylist()


def assert_export_equals_stats(app, folder):
    query, definitions = outside_reader(folder), app.statistics.stats().definitions
    assert len(query("FROM adherence")) == len(definitions) > 0
    for stats in definitions:
        name = stats.definition
        (row,) = query("FROM adherence WHERE definition = ?", name)
        assert (row.pop("interval_low"), row.pop("interval_high")) == (
            stats.interval or (None,) * 2
        )
        assert row == {column: getattr(stats, column) for column in row}
        counted = {"runs": stats.runs, "eligible": stats.eligible, "followed": stats.followed}
        assert [counted] == query(
            "SELECT count(*) runs, sum(eligible) eligible, sum(followed) followed "
            "FROM runs WHERE definition = ?",
            name,
        )
        assert [counted] == query(
            "SELECT count_if(type = 'RunStarted') runs, "
            "count_if(type LIKE 'Recommendation%' AND type <> 'RecommendationAdjusted') eligible, "
            "count_if(type = 'RecommendationFollowed') followed "
            "FROM events JOIN runs USING (run_id) WHERE definition = ?",
            name,
        )
        steps = query(
            "SELECT step, count(evidence) done, count_if(result = 'failed') failed, "
            "count_if(result = 'skipped') skipped, "
            "count(*) FILTER (evidence = 'verified') verified, "
            "sum(working_ms) working_ms, sum(cost_usd) cost_usd "
            "FROM steps WHERE definition = ? GROUP BY step",
            name,
        )
        expected = {step.step: step for step in stats.steps if step.done or step.skipped}
        assert {row["step"] for row in steps} == expected.keys()
        for row in steps:
            assert row == pytest.approx({c: getattr(expected[row["step"]], c) for c in row})
