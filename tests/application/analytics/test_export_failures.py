"""An export that meets a kill, a full disk, damage or a wrong path."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.export_files import files
from tests.fixtures.project import WAYPOST
from tests.fixtures.servers import until
from tests.fixtures.stores import (
    assert_export_equals_stats,
    edit_text,
    large,
    outside_reader,
    plain_runs,
    small_disk,
    tamper,
)
from waypost.adapters.outbound.parquet.export import export
from waypost.adapters.outbound.parquet.swap import DRAFTS, replacing_all
from waypost.domain.core.errors import Refused, WaypostError


def test_a_full_disk_or_a_kill_leaves_the_previous_export_whole(place, out):
    plain_runs(place, 1)
    export(place.open().workspace, out)
    (out / "notes.txt").write_text("Mine")
    before, app = files(out), large(place, 20_000)

    full = place.cli("export", out, code=1, preexec_fn=small_disk(40_000))
    assert "cannot be written" in full.stderr
    assert files(out) == before
    assert not (out / DRAFTS).exists()

    with subprocess.Popen([WAYPOST, "export", out], cwd=place.folder) as exporting:
        until((out / DRAFTS / "new").exists)
        exporting.kill()
    assert (out / DRAFTS).exists()
    assert files(out) == before

    export(app.workspace, out)
    assert_export_equals_stats(app, out)
    assert not (out / DRAFTS).exists()
    assert (out / "notes.txt").read_text() == "Mine"


def replace_with(folder, content):
    with replacing_all(folder, ["a.parquet", "b.parquet", "c.parquet"]) as drafts:
        for draft in drafts.values():
            draft.write_bytes(content)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_kill_between_any_two_renames_leaves_one_export_whole(out, tmp_path, monkeypatch):
    replace_with(out, b"old")
    killed, rename = [], Path.replace

    def keep_what_a_kill_would_leave(path, target):
        rename(path, target)
        killed.append(shutil.copytree(out, tmp_path / f"kill-{len(killed)}", symlinks=True))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", keep_what_a_kill_would_leave)
        replace_with(out, b"new")
    left = [list(files(folder).values()) for folder in killed]
    assert left == [[b"old"] * 3] * 4 + [[b"new"] * 3] * 4
    for folder, before in zip(killed, left, strict=True):
        with pytest.raises(TypeError):
            replace_with(folder, None)
        assert list(files(folder).values()) == before
        assert [file.is_symlink() for file in folder.iterdir()] == [False] * 3


def test_a_file_system_without_links_still_gets_its_export(out, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    replace_with(out, b"old")
    monkeypatch.setattr(Path, "symlink_to", refuse)
    replace_with(out, b"new")
    assert [file.read_bytes() for file in out.iterdir()] == [b"new"] * 3


def test_a_damaged_run_is_exported_as_such_with_a_warning(place, out):
    changed, garbled, _ = plain_runs(place)
    edit_text(place, changed, 4, "First", "Forged")
    tamper(place, "UPDATE stored_events SET state = x'00'", garbled, 4)
    app = place.open()
    assert len(export(app.workspace, out).warnings) == 2
    query = outside_reader(out)
    assert query("SELECT run_id, \"at\" FROM events WHERE type = 'Unreadable'") == [
        {"run_id": garbled, "at": None}
    ]
    assert len(query("FROM runs WHERE status = 'damaged'")) == 2
    assert_export_equals_stats(app, out)


def test_a_folder_that_cannot_be_made_is_a_clear_error(place, out):
    out.touch()
    with pytest.raises(WaypostError, match="cannot be written"):
        export(place.open().workspace, out / "below")


def test_a_mistyped_store_does_not_empty_an_export(place, out):
    plain_runs(place, 1)
    export(place.open().workspace, out)
    before = files(out)
    with pytest.raises(Refused, match="was kept"):
        export(place.open(store=place.folder / "typo.db").workspace, out)
    assert files(out) == before
