import json
import re
from contextlib import chdir
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.fixtures.catalogs import bring
from tests.fixtures.every_kind import investigate
from tests.fixtures.export_files import files
from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import ROOT
from tests.fixtures.stores import (
    assert_export_equals_stats,
    busy,
    large,
    outside_reader,
    plain_runs,
    wander,
)
from waypost.adapters.outbound.parquet.export import export
from waypost.application.analytics.export.rows import TABLES
from waypost.application.eventstore import codec
from waypost.domain.core.errors import InvalidInput, Refused

PAGE = (ROOT / "docs/export.md").read_text("utf-8")


def test_events_are_the_lines_of_the_log_command(place, out):
    large(place, 100)
    investigate(place)
    done = place.json("export", out)
    lines = [json.loads(line) for line in place.cli("log", "--json").stdout.splitlines()]
    rows = outside_reader(out)("FROM events")
    assert done["rows"]["events.parquet"] == len(lines) == done["position"]
    assert [row | {"data": json.loads(row["data"])} for row in rows] == [
        line | {"at": datetime.fromisoformat(line["at"])} for line in lines
    ]


def test_duckdb_counts_what_stats_and_priors_say(place, out, monkeypatch):
    monkeypatch.setattr("waypost.application.eventstore.paging.PAGE", 97)
    monkeypatch.setattr("waypost.application.eventstore.rebuild.PACK_EVERY", 200)
    monkeypatch.setattr("waypost.adapters.outbound.parquet.writer.GROUP_BYTES", 50_000)
    app = large(place, 1_500)
    export(app.workspace, out)
    assert_export_equals_stats(app, out)
    query, moves = outside_reader(out), {}
    for row in query("FROM transitions WHERE from_step IS NOT NULL AND to_step <> 'END'"):
        moves.setdefault(row["from_step"], {})[row["to_step"]] = row["times"]
    assert moves == app.statistics.adherence(definition="book").transitions
    for after in (None, "build", "test:failed"):
        rows = query("FROM priors WHERE after IS NOT DISTINCT FROM ?", after)
        assert [(row["action"], row["probability"], row["observations"]) for row in rows] == [
            (prior.action, prior.probability, prior.observations)
            for prior in app.priors("book", [after] if after else []).next
        ]


def test_a_step_has_its_evidence_and_its_working_time_without_the_wait(place, out):
    proven = step("a", verify={"files": ["proof"]}, approval="required")
    place.define("book.json", {"phases": [{"phase": "make", "steps": [proven, step("b")]}]})
    (place.folder / "proof").touch()
    app, start = place.open(), datetime(2026, 3, 1, tzinfo=UTC)
    minutes = [0]
    app.workspace.runs._writer._clock = lambda: start + timedelta(minutes=minutes[0])
    walk = Walk(app)
    walk.to(0)
    minutes[0] = 5
    walk.to(1, note="Done")
    minutes[0] = 600
    walk.answer(True)
    walk.to(1)
    walk.skip("No time")
    export(app.workspace, out)
    a, b = outside_reader(out)("FROM steps")
    assert (a["stage"], a["result"], a["evidence"], a["note"]) == (
        "make",
        "passed",
        "verified",
        "Done",
    )
    assert (a["started_at"], a["ended_at"] - start) == (start, timedelta(minutes=600))
    assert (a["working_ms"], a["cost_usd"]) == (300_000, None)
    assert (b["result"], b["skipped_by"], b["note"]) == ("skipped", "caller", "No time")


def test_increments_add_up_to_the_whole(place, out):
    plain_runs(place, 2)
    app = place.open()
    walk = Walk(app)
    walk.to(0)
    first = export(app.workspace, out / "1")
    walk.through(1, 2)
    second = export(app.workspace, out / "2", since=first.position)
    export(app.workspace, out / "all")
    one, two, whole = (outside_reader(out / name) for name in ("1", "2", "all"))
    for table in ("events", "steps"):
        assert one(f"FROM {table}") + two(f"FROM {table}") == whole(f"FROM {table}")
    assert two("FROM runs") == whole("FROM runs WHERE run_id = ?", walk.id)
    assert two("FROM adherence") == whole("FROM adherence")
    assert export(app.workspace, out / "3", second.position).rows["events.parquet"] == 0
    with pytest.raises(InvalidInput, match="ends at position"):
        export(app.workspace, out / "4", second.position + 1)


def test_an_increment_reads_only_its_own_runs_and_equals_a_full_export(place, out, monkeypatch):
    app = large(place, 3_000)
    before = app.workspace.log.max_notification_id() - 40
    wander(app, seed=5, runs=3, moves=20)
    export(app.workspace, out / "all")
    read, decode = [], codec.decode
    monkeypatch.setattr(codec, "decode", lambda row: read.append(1) or decode(row))
    export(place.open().workspace, out / "new", before)

    assert len(read) < 1_000
    new, whole = outside_reader(out / "new"), outside_reader(out / "all")
    for table in ("events", "steps"):
        assert new(f"FROM {table}") == whole(f"FROM {table} WHERE position > ?", before)
    for table in ("adherence", "transitions", "priors"):
        assert new(f"FROM {table} ORDER BY ALL") == whole(f"FROM {table} ORDER BY ALL")
    touched = "SEMI JOIN (FROM events WHERE position > ?) USING (run_id) ORDER BY ALL"
    assert new("FROM runs ORDER BY ALL") == whole(f"FROM runs {touched}", before)


def test_an_increment_ends_at_one_position_while_servers_write(place, out):
    app = large(place, 200)
    with busy(place):
        done = [export(app.workspace, out / str(n), since=1) for n in range(3)][-1]
    query = outside_reader(out / "2")
    assert query("SELECT max(position) last FROM events") == [{"last": done.position}]
    assert query("SELECT count(evidence) n FROM steps") == query(
        "SELECT sum(times) n FROM transitions WHERE to_step <> 'END'"
    )


def test_an_increment_replaces_an_increment_but_no_full_export(place, out):
    plain_runs(place)
    workspace = place.open().workspace
    export(workspace, out / "all")
    whole = files(out / "all")
    with pytest.raises(Refused, match="holds a full export"):
        export(workspace, out / "all", since=5)
    assert files(out / "all") == whole
    assert [export(workspace, out / "new", since).since for since in (5, 9)] == [5, 9]


def test_runs_that_were_only_observed_have_no_completion_rate(place, out):
    bring(app := place.open(), {"r1": "weigh pack", "r2": "weigh"}, "parcels", "success")
    [stats] = place.json("stats")["definitions"]
    assert stats["completion_rate"] is stats["by_version"][0]["completion_rate"] is None
    export(app.workspace, out)
    assert outside_reader(out)("FROM adherence")[0]["completion_rate"] is None


def test_all_files_end_at_one_position_while_servers_write(place, out):
    app = large(place, 6_000)
    with busy(place):
        done = export(app.workspace, out)
    query = outside_reader(out)
    assert query("SELECT max(position) last FROM events") == [{"last": done.position}]
    assert query(
        "SELECT count_if(type = 'RunStarted') runs, count_if(type = 'ActionClosed') done, "
        "count_if(type = 'RecommendationFollowed') followed FROM events"
    ) == query(
        "SELECT (SELECT count(*) FROM runs) runs, (SELECT count(evidence) FROM steps) done, "
        "(SELECT sum(followed) FROM adherence) followed"
    )
    positions = {pq.read_metadata(out / name).metadata[b"waypost.position"] for name in done.rows}
    assert positions == {b"%d" % done.position}


def test_priors_of_a_long_definition_do_not_grow_as_its_square(place, out):
    define(place, *[f"s{n}" for n in range(1_000)])
    walk = Walk(place.open())
    walk.through(*range(30))
    assert export(walk.app.workspace, out).rows["priors.parquet"] < 12_000
    assert outside_reader(out)("FROM priors WHERE after = 's500' LIMIT 1")[0]["action"] == "s501"


def test_an_empty_log_gives_the_documented_columns_and_types(place, out):
    assert set(export(place.open().workspace, out).rows.values()) == {0}
    names = {"string": "text", "int64": "integer", "double": "float", "bool": "boolean"}
    names["timestamp[us, tz=UTC]"] = "timestamp"
    for table in TABLES:
        section = PAGE.split(f"### {table}.parquet\n")[1].split("\n#")[0]
        documented = {
            column: kind
            for columns, kind in re.findall(r"^\| (`.*?) \| (\w+) \|", section, re.M)
            for column in re.findall(r"`(\w+)`", columns)
        }
        schema = pq.read_schema(out / f"{table}.parquet")
        assert documented == {field.name: names[str(field.type)] for field in schema}
        assert schema.metadata[b"waypost.schema_version"] == b"1"


def test_the_manuals_five_queries_have_answers(place):
    app = large(place, 600)
    investigate(place)
    export(app.workspace, place.folder / "export")
    with chdir(place.folder):
        queries = re.findall(r"^```sql\n(.*?)^```", PAGE, re.M | re.S)
        answers = [duckdb.connect().sql(query).to_arrow_table().to_pylist() for query in queries]
    assert [bool(answer) for answer in answers] == [True] * 5
    stats = {each.definition: each for each in app.statistics.stats().definitions}
    assert sum(week["moves"] for week in answers[0]) == sum(s.eligible for s in stats.values())
    assert sum(row["times"] for row in answers[1]) == sum(s.skipped for s in stats["book"].steps)
