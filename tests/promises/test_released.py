"""The released program can be run beside the one under test."""

import pytest

from tests.promises.released import COMMITS, Unavailable, unpack


def test_a_run_that_the_released_program_imports_can_be_read_by_this_one(released, place):
    (place.folder / "past.csv").write_text("run_id,action\nT-1,read\n", "utf-8")
    done = released.run("import", "past.csv", "--name", "triage", cwd=place.folder)
    assert done.returncode == 0, done.stderr
    assert [run.definition for run in place.open().runs.listing().runs] == ["triage"]


def test_a_commit_that_the_clone_lacks_is_reported(monkeypatch, tmp_path):
    monkeypatch.setitem(COMMITS, "0.0.0", "0" * 40)
    with pytest.raises(Unavailable, match="needs"):
        unpack("0.0.0", tmp_path)
