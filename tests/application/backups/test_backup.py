import re
import shutil
import sys
from contextlib import suppress

import pytest

from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import ROOT, Place
from tests.fixtures.stores import (
    STEPS,
    busy,
    edit_text,
    large,
    plain_runs,
    problems,
    restore,
    rows_of,
    small_disk,
    sql,
    wander,
)
from waypost.adapters.outbound.store.backups import open_backup, write_backup
from waypost.application.audit.service import audit
from waypost.application.eventstore.chains import Checkpoint
from waypost.domain.core.errors import InvalidInput, Refused, StoreError


def checkpoint(app):
    found = audit(app.workspace)
    assert found.problems == []
    return found.checkpoint


@pytest.fixture
def other(tmp_path):
    with Place(tmp_path / "other") as other:
        yield other


def test_the_commands_move_a_history_and_a_repeat_adds_nothing(place, other, tmp_path):
    plain_runs(place)
    file = tmp_path / "new folder" / "monday.db"
    made = place.json("backup", file)
    assert list(file.parent.iterdir()) == [file]
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    before = file.read_bytes()
    assert other.json("restore", file) == {"runs": 3, "extended": 0, "events": 40, "problems": []}
    assert "Nothing to add" in other.cli("restore", file).stdout
    assert made["checkpoint"] == checkpoint(place.open()) == checkpoint(other.open())
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


def test_a_log_goes_to_either_store_and_back_byte_for_byte(place, other, location, tmp_path):
    define(place, *STEPS)
    source, target = place.open(), other.open(store=location)
    wander(source, seed=3)
    keyed = source.playbooks.select("book", request_id="once").run_id
    write_backup(source, tmp_path / "there.db")
    restore(target, tmp_path / "there.db")
    assert (rows_of(target), checkpoint(target)) == (rows_of(source), checkpoint(source))

    define(other, *STEPS)
    assert target.playbooks.select("book", request_id="once").run_id == keyed
    rival = other.open(store=location)
    for position, app in enumerate([target, rival, target, rival]):  # conflicts leave gaps
        app.playbooks.next_step(keyed, position)
    write_backup(target, tmp_path / "back.db")
    (restored,) = restore(source, tmp_path / "back.db")
    assert (restored.runs, restored.extended) == (0, 1)
    assert (rows_of(source), checkpoint(source)) == (rows_of(target), checkpoint(target))


def test_laptops_merge_into_one_history_that_only_grows(tmp_path, place):
    files = [tmp_path / f"{name}.db" for name in ("ada", "bo")]
    with Place(tmp_path / "ada") as ada, Place(tmp_path / "bo") as bo:
        plain_runs(ada, 2)
        plain_runs(bo, 3)
        unfinished = Walk(bo.open())
        unfinished.to(0)
        for laptop, file in zip((ada, bo), files, strict=True):
            write_backup(laptop.open(), file)
        team = place.open()
        assert [each.runs for each in restore(team, *files)] == [2, 4]
        assert team.statistics.stats().definitions[0].runs == 6

        shutil.copy(files[1], tmp_path / "older.db")
        unfinished.through(1, 2, 3)
        write_backup(bo.open(), files[1])
    again = restore(team, *files, tmp_path / "older.db")
    assert [(each.runs, each.extended, each.problems) for each in again] == [
        (0, 0, []), (0, 1, []), (0, 0, []),
    ]  # fmt: skip
    assert team.runs.replay(unfinished.id).status == "finished"
    assert problems(place) == {}


def test_a_run_that_went_two_ways_is_left_alone_and_named(place, other, tmp_path):
    define(place, "a", "b", "c")
    walk, file = Walk(place.open()), tmp_path / "copy.db"
    walk.to(0)
    write_backup(walk.app, file)
    theirs = other.open()
    restore(theirs, file)
    theirs.playbooks.skip_step(walk.id, "Elsewhere")
    walk.through(1, 2)
    plain_runs(place, 1)
    write_backup(walk.app, file)
    found = other.json("restore", file, code=1)
    assert (found["runs"], found["extended"]) == (1, 0)
    assert [(p["run_id"], p["version"]) for p in found["problems"]] == [(walk.id, 4)]
    assert theirs.runs.replay(walk.id).skipped == ["a"]
    assert problems(other) == {}


def test_a_damaged_run_is_left_for_an_older_backup_to_supply(place, other, tmp_path):
    hurt, *_ = plain_runs(place)
    write_backup(place.open(), tmp_path / "old.db")
    plain_runs(place, 1)
    edit_text(place, hurt, 4, "First", "Forged")
    write_backup(place.open(), tmp_path / "new.db")
    new, old = restore(other.open(), tmp_path / "new.db", tmp_path / "old.db")
    assert (new.runs, old.runs) == (3, 1)
    assert [(problem.run_id, problem.version) for problem in new.problems] == [(hurt, 4)]
    assert problems(other) == {}


def test_an_interrupted_restore_leaves_whole_commands_and_goes_on(place, other, monkeypatch):
    monkeypatch.setattr("waypost.application.backups.restore.PAGE", 10)
    plain_runs(place, 6)
    source, target, file = place.open(), other.open(), place.folder / "copy.db"
    write_backup(source, file)
    append, tries = target.workspace.log.insert_events, []

    def every_other_time(rows):
        tries.append(rows)
        if len(tries) % 2 == 0:
            raise StoreError("Store unavailable", "The disk is full.")
        return append(rows)

    target.workspace.log.insert_events = every_other_time
    while rows_of(target) != rows_of(source):
        with suppress(StoreError):
            restore(target, file)
        assert problems(other) == {}
    assert len(tries) > 5


def test_a_backup_made_while_servers_write_is_a_prefix_of_the_log(place, other):
    app, file = large(place, 6_000), place.folder / "copy.db"
    with busy(place):
        made = write_backup(app, file)
    restore(other.open(), file)
    assert checkpoint(other.open()) == made.checkpoint
    assert problems(place, Checkpoint.parse(made.checkpoint)) == {}


def test_a_backup_replaces_no_other_kind_of_file(place):
    plain_runs(place, 1)
    (notes := place.folder / "notes.txt").write_text("Mine")
    with pytest.raises(Refused, match="not replaced"):
        write_backup(place.open(), notes)
    assert notes.read_text() == "Mine"
    notes.write_text("")  # as mktemp leaves it
    assert write_backup(place.open(), notes).runs == 1


@pytest.mark.parametrize("room", [40_000, 100_000])
def test_a_full_disk_leaves_the_earlier_backup(place, room):
    app, file = large(place, 500), place.folder / "backups" / "copy.db"
    write_backup(app, file)
    before = file.read_bytes()
    done = place.cli("backup", file, code=1, preexec_fn=small_disk(room))
    assert "full" in done.stderr
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


def test_a_backup_never_replaces_a_store_in_use_or_a_good_backup_with_nothing(place, other):
    plain_runs(place, 1)
    app, empty, file = place.open(), other.open(), place.folder / "copy.db"
    for store in (place.store, other.store):
        with pytest.raises(Refused, match="in use"):
            write_backup(app, store)
    write_backup(app, file)
    with pytest.raises(Refused, match="was kept"):
        write_backup(empty, file)
    with pytest.raises(StoreError, match="cannot be written"):
        write_backup(app, file / "below.db")


@pytest.mark.parametrize("kept", [0, 0.001, 0.6])
def test_a_file_cut_short_restores_nothing_from_any_file(place, other, kept):
    good, bad = place.folder / "good.db", place.folder / "bad.db"
    write_backup(large(place, 1_000), good)
    bad.write_bytes(good.read_bytes()[: int(kept * good.stat().st_size)])
    target = other.open()
    with pytest.raises(InvalidInput, match=r"bad\.db.*Nothing was restored"):
        restore(target, good, bad)
    assert rows_of(target) == []


def test_another_kind_of_file_is_refused_untouched_and_makes_no_store(place):
    foreign, text = place.folder / "shop.db", place.folder / "notes.txt"
    sql(foreign, "CREATE TABLE orders (id)")
    text.write_text("Not a database. " * 100)
    for file in (foreign, text):
        before = file.read_bytes()
        with pytest.raises(InvalidInput, match="Nothing was restored"):
            open_backup(file)
        assert file.read_bytes() == before
    assert "missing" in place.cli("restore", "absent.db", code=1).stderr
    assert not place.store.exists()


@pytest.mark.parametrize("command", ["backup", "restore", "export", "report", "check", "log"])
def test_a_url_in_place_of_an_argument_is_refused_without_repeating_it(place, command):
    said = place.cli(command, "postgresql://ada:secret@127.0.0.1/waypost", code=2)
    assert "goes after --store" in said.stderr
    assert "secret" not in said.stdout + said.stderr
    assert [path.name for path in place.folder.iterdir()] == [".waypost"]


@pytest.mark.parametrize(
    "url",
    ["postgresql:/ada:secret@127.0.0.1/db", "postgres:ada:secret@db", "postgres://ada:a secret@db"],
)
def test_a_mistyped_url_is_no_backups_name_either(place, url):
    said = place.cli("backup", url, code=2)
    assert "goes after --store" in said.stderr
    assert "secret" not in said.stdout + said.stderr


def test_a_backup_of_no_store_says_so(place):
    assert "empty or does not exist" in place.cli("backup", "new.db").stderr


def test_a_server_that_started_on_the_empty_store_takes_the_restored_id(place):
    plain_runs(place)
    place.cli("backup", "old.db")
    running = place.open(store=place.folder / "new.db").workspace.runs
    before = running.id_for("a key")
    place.cli("restore", "old.db", "--store", "new.db")
    assert running.id_for("a key") == place.open().workspace.runs.id_for("a key") != before


def test_the_manuals_first_commands_give_one_checkpoint_twice(place):
    plain_runs(place)
    lines = re.findall(r"^\$ waypost (.*)", (ROOT / "docs/backup.md").read_text("utf-8"), re.M)
    printed = "".join(place.cli(*line.split()).stdout for line in lines[:3])
    assert re.findall(r"Checkpoint: (\S+)", printed) == [checkpoint(place.open())] * 2
