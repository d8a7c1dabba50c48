"""Audit, diff, log, replay and backup treat the five kinds alike."""

import json
import shutil

import duckdb
import pytest
from msgspec.structs import replace

import waypost
from tests.fixtures.every_kind import HANDLERS, SECRET, converse, every_kind, say
from tests.fixtures.project import Place
from tests.fixtures.stores import assert_export_equals_stats, problems, restore, rewrite, sql
from waypost.adapters.outbound.narration.phrases import phrase
from waypost.adapters.outbound.parquet.export import export
from waypost.adapters.outbound.store.backups import write_backup
from waypost.application.analytics.diff import diff
from waypost.application.audit.service import audit
from waypost.application.runs.replay import replay
from waypost.domain.core.errors import Refused

KINDS = ["playbook", "bot", "catalog", "dialogue", "routine"]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with Place(tmp_path_factory.mktemp("played")) as place:
        return place.folder, every_kind(place)


@pytest.fixture
def runs(played, place):
    shutil.copytree(played[0], place.folder, dirs_exist_ok=True)
    return played[1]


def edit(place, file, old, new):
    (path,) = place.definitions.rglob(file)
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_each_kind_audits_exports_and_replays_with_its_files_gone(place, runs):
    shutil.rmtree(place.definitions)
    assert problems(place) == {}
    app = place.open()
    export(app.workspace, place.folder / "out")
    assert_export_equals_stats(app, place.folder / "out")
    for kind, run_id in runs.items():
        state = replay(app.workspace, app.runs.replay(run_id))
        assert state.kind == kind
        assert {s.step for s in state.steps if s.state == "passed"} == set(state.completed) != set()
    told = [phrase(record.event) for record in app.workspace.records()]
    assert not any(SECRET in line or "sealed" in line or "\n" in line for line in told)
    assert {
        "Fetched the instructions for 'shape.gather'",
        "Passed 'gather' (claimed, 1.5 s, $0.2500)",
        "Rejected a value for 'category' by the validator 'category'",
        "Sent command 1: GOTO 10 10 0",
        "Opened the conversation",
    } <= set(told)


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_forged_with_fitting_hashes_is_caught(place, runs, kind):
    history = place.open().workspace.runs.history(runs[kind])[1]
    victim = next(record for record in history if getattr(record.event, "result", "") == "passed")
    forged = replace(victim, event=replace(victim.event, result="failed"))
    rewrite(place, runs[kind], lambda old: [forged if r == victim else r for r in old])
    assert list(problems(place)) == [(runs[kind], victim.version)]


def test_rewording_every_definition_changes_no_run(place, runs):
    edit(place, "book.json", "Do a.", "Do a, with care.")
    edit(place, "shape/behavior.json", "Own gather.", "Ask first.")
    edit(place, "investigate.yml", "Name one possible cause", "Guess")
    edit(place, "expenses.yml", "Filed as {claim_id}.", "Done: {claim_id}.")
    edit(place, "expenses.yml", "How much was it, in euros?", "How much?")
    edit(place, "help-the-cook.yml", "Take three raw shrimps", "Get shrimps")
    app = place.open()
    on_disk = {found.definition.digest for found in app.workspace.library.survey().found.values()}
    assert on_disk.isdisjoint(app.workspace.runs.definition_of(r).digest for r in runs.values())
    found = diff(app.workspace)
    assert (found.runs, found.changed) == (5, [])


@pytest.mark.parametrize(
    ("kind", "change", "step", "after"),
    [
        ("playbook", ("book.json", '"id": "b"', '"id": "x"'), "b", "Opened 'x'"),
        ("bot", ("shape/behavior.json", '"order": 1,', '"order": 3,'), "shape.gather", "render"),
        ("catalog", ("investigate.yml", "[reproduce, gather]", "[reproduce]"), "gather", "instead"),
        (
            "dialogue",
            ("expenses.yml", "true: ask_approver", "true: review"),
            "claim_expense.ask_approver",
            "Opened 'claim_expense.review'",
        ),
        ("routine", ("help-the-cook.yml", "18 10 0", "19 10 0"), "go-to-range", "GOTO 19 10 0"),
    ],
)
def test_an_edit_shows_where_its_runs_first_depart(place, runs, kind, change, step, after):
    edit(place, *change)
    app = place.open()
    head = app.workspace.log.max_notification_id()
    (changed,) = diff(app.workspace).changed
    assert (changed.run_id, changed.fork.step) == (runs[kind], step)
    assert after in phrase(changed.fork.decided)
    assert app.workspace.log.max_notification_id() == head


def test_values_leave_the_store_only_when_asked_for_and_never_once_erased(place):
    converse(place)
    app, folder = place.open(), place.folder / "out"

    def approvers(**options):
        export(app.workspace, folder, **options)
        tables = [
            duckdb.sql(f"FROM '{file}'").to_arrow_table() for file in folder.glob("*.parquet")
        ]
        assert (SECRET in str([table.to_pylist() for table in tables])) == readable(options)
        events = duckdb.sql(f"SELECT data FROM '{folder}/events.parquet' WHERE type = 'SlotFilled'")
        slots = [json.loads(data) for (data,) in events.fetchall()]
        return [slot["value"] for slot in slots if slot["slot"] == "approver"]

    def readable(options):
        return bool(options and app.workspace.keys.all())

    assert approvers() == [None]
    assert approvers(include_values=True) == [SECRET]
    app.dialogues.erase("talk")
    assert approvers(include_values=True) == [None]
    edit(place, "expenses.yml", "true: ask_approver", "true: review")
    found = diff(app.workspace)
    assert (found.runs, found.erased, found.changed, problems(place)) == (0, 1, [], {})


def test_a_restored_conversation_goes_on_and_an_erased_one_stays_erased(place, tmp_path):
    before, after = tmp_path / "before.db", tmp_path / "after.db"
    erased, kept = converse(place, "erased"), converse(place, "kept")
    source = place.open()
    key = source.workspace.keys.get(erased)
    assert write_backup(source, before).keys == 2
    source.dialogues.erase("erased")
    write_backup(source, after)
    assert key in before.read_bytes() and key not in after.read_bytes()

    restore(source, before)
    assert list(source.workspace.keys.all()) == [kept]
    for n, rounds in enumerate([[[before], [after]], [[after], [before]], [[before, after]]]):
        store = tmp_path / f"store-{n}" / "events.db"
        target = place.open(store=store, handlers=HANDLERS)
        for files in rounds:
            restore(target, *files)
        assert not any(key in file.read_bytes() for file in store.parent.iterdir())
        assert target.dialogues.turn("kept", [{"type": "check_budget"}]).run_id == kept
        with pytest.raises(Refused, match="erased"):
            say(target, "erased", amount=1)


def test_a_conversation_that_met_a_limit_audits_after_the_limit_is_raised(place):
    converse(place)
    strict = place.open(handlers=HANDLERS, limits={"automatic_steps": 1})
    strict.dialogues.turn("short", [{"type": "claim_expense"}])
    with pytest.raises(waypost.LimitExceeded):
        for slots in ({"category": "meals"}, {"amount": 90}):
            say(strict, "short", **slots)
    assert any(type(event).__name__ == "LimitReached" for event in place.events())
    assert problems(place) == {}
    assert audit(strict.workspace).ok


@pytest.mark.parametrize("key", [b"short", bytes(64)])
def test_a_key_that_does_not_fit_is_named_by_the_audit(place, key):
    run_id = converse(place)
    sql(place.store, "UPDATE waypost_keys SET key = ?", key)
    ((where, message),) = problems(place).items()
    assert where == (run_id, 1)
    assert "does not open" in message
