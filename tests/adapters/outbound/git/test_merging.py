"""Isolated worktrees, and merging their work back, with real git."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from tests.fixtures.git import Repo
from tests.fixtures.worktrees import assert_nothing_is_left, killed_at, tree, users_state
from waypost.adapters.outbound.git.worktrees import GitWorktrees
from waypost.application.evidence.ports import RepositoryError

LINES = "".join(f"{n}\n" for n in range(20))


def gits_state(repo):
    return {k: v for k, v in users_state(repo).items() if k.startswith(".git/")}


def test_isolated_work_starts_from_the_current_files_and_merges_into_them(repo, worktrees, isolate):
    repo.commit({"long": LINES, "moved": LINES * 2})
    repo.write({"a.txt": "staged"})
    repo.git("add", "a.txt")
    repo.write({"a.txt": "unstaged", "untracked": "u", ".env": "SECRET", "out.log": "x"})
    (repo.path / "long").chmod(0o600)
    before = gits_state(repo)
    with ThreadPoolExecutor() as pool:
        one, two = pool.map(isolate, ["one", "two"], [[".env"], []])
    assert tree(one) == tree(two) == tree(repo)
    assert one.read(".env") == "SECRET" and not (one.path / "out.log").exists()

    odd = os.fsdecode(b"-odd\n\xff*")
    one.write({"long": f"first\n{LINES}", "src/b.txt": None, odd: b"\0"})
    one.git("mv", "moved", "here")
    (one.path / "long").chmod(0o755)
    (one.path / "link").symlink_to("long")
    two.commit({"long": f"{LINES}last\n", "moved": f"{LINES * 2}more\n", "untracked": None})
    repo.write({"a.txt": "meanwhile"})
    assert not worktrees.remove("one")
    assert worktrees.merge("one") == worktrees.merge("two") == []
    assert repo.read("link") == f"first\n{LINES}last\n"
    assert (repo.read("here"), repo.read("a.txt")) == (f"{LINES * 2}more\n", "meanwhile")
    assert {path.name for path in repo.path.glob("[!.]*")} == {
        "a.txt", "here", "link", "long", "out.log", odd,
    }  # fmt: skip
    assert (repo.path / "long").stat().st_mode & 0o777 == 0o700

    repo.write({"long": "later"})
    assert worktrees.merge("one") == [] and repo.read("long") == "later"
    assert worktrees.remove("one") and worktrees.remove("two")
    assert gits_state(repo) == before
    assert_nothing_is_left(repo)


def test_isolation_works_before_the_first_commit_after_gc_and_from_a_worktree(
    tmp_path, git_settings
):
    repo = Repo.create(tmp_path / "new")
    repo.write({"x": LINES})
    worktrees = GitWorktrees(repo.folder)
    Repo(worktrees.isolate("one", repo.folder).folder).commit({"x": f"{LINES}end\n"})
    repo.write({"x": f"start\n{LINES}"})
    repo.git("gc", "-q", "--prune=now")
    assert worktrees.merge("one") == [] and repo.read("x") == f"start\n{LINES}end\n"
    repo.commit()
    run = Repo(worktrees.create("run", "run").folder)
    Repo(worktrees.isolate("two", run.folder).folder).write({"y": "y"})
    assert worktrees.merge("two") == []
    assert run.read("y") == "y" and not (repo.path / "y").exists()


@pytest.mark.parametrize(
    ("ours", "theirs", "paths"),
    [
        ({"a.txt": "ours"}, {"a.txt": "theirs"}, ["a.txt"]),
        ({"a.txt": None}, {"a.txt": "theirs"}, ["a.txt"]),
        ({"x/y": "ours"}, {"x": "theirs"}, ["x"]),
        ({"x.log": "ignored"}, {".gitignore": "", "x.log": "theirs"}, ["x.log"]),
        ({"x.log": "ignored"}, {".gitignore": "", "x.log/y": "theirs"}, ["x.log/y"]),
        ({"x/y.log": "ignored"}, {"x": "theirs"}, ["x"]),
    ],
)
def test_a_conflict_names_its_paths_and_changes_nothing(
    repo, worktrees, isolate, ours, theirs, paths
):
    isolate().write(theirs | {"0-harmless": "x", "src/b.txt": None})
    repo.write(ours)
    before = users_state(repo)
    assert worktrees.merge("one") == worktrees.merge("one") == paths
    assert users_state(repo) == before
    assert not worktrees.remove("one")


def test_files_folders_and_links_change_places(repo, worktrees, isolate):
    (repo.path / "link").symlink_to("src")
    work = isolate()
    shutil.rmtree(work.path / "src")
    work.write({"a.txt": None, "a.txt/inner": "x", "src": "file", "link": None, "link/b.txt": "y"})
    assert worktrees.merge("one") == []
    assert tree(repo) == tree(work)


def test_a_file_that_the_work_began_to_ignore_is_not_deleted(repo, worktrees, isolate):
    work = isolate()
    work.git("rm", "-q", "--cached", "a.txt")
    work.write({".gitignore": "a.txt"})
    assert worktrees.merge("one") == [] and worktrees.remove("one")
    assert (repo.read("a.txt"), repo.read(".gitignore")) == ("one\ntwo\nthree\n", "a.txt")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_and_line_ends_are_merged_as_a_checkout_has_them(repo, worktrees, isolate):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.write({".gitattributes": "*.bin filter=lfs -text\n*.bat eol=crlf", "big.bin": "old"})
    work = isolate()
    assert work.read("big.bin") == "old"
    work.write({"big.bin": "new", "go.bat": "a\r\n"})
    assert worktrees.merge("one") == []
    assert (repo.read("big.bin"), (repo.path / "go.bat").read_bytes()) == ("new", b"a\r\n")


def spread_work(work):
    work.git("mv", "src/b.txt", "renamed")
    work.write({"a.txt": "one\ntwo\nthree\nfour\n", "new/file": "n", "z": "z"})


def test_a_merge_that_cannot_write_one_file_puts_the_others_back(
    repo, worktrees, isolate, monkeypatch
):
    spread_work(isolate())
    before, real = users_state(repo), Path.replace

    def full_disk(old, new):
        if new == repo.path / "z":
            raise OSError(28, "No space left on device")
        return real(old, new)

    with monkeypatch.context() as patch, pytest.raises(RepositoryError, match="No space left"):
        patch.setattr(Path, "replace", full_disk)
        worktrees.merge("one")
    assert users_state(repo) == before and not (repo.path / "new").exists()
    assert worktrees.merge("one") == [] and repo.read("z") == "z"


def test_a_merge_that_is_killed_at_any_move_is_finished_by_repeating_it(repo, worktrees, isolate):
    for moment in count():
        spread_work(isolate())
        repo.write({"a.txt": "zero\none\ntwo\nthree\n"})
        before = gits_state(repo)
        was_killed = killed_at(
            moment, lambda e, _: e == "os.rename", lambda: worktrees.merge("one")
        )
        assert worktrees.merge("one") == [] and worktrees.remove("one")
        assert gits_state(repo) == before
        assert repo.read("a.txt") == "zero\none\ntwo\nthree\nfour\n"
        assert repo.names(tree(repo)) == {".gitignore", "a.txt", "renamed", "new/file", "z"}
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfd")
        if not was_killed:
            break
    assert moment > 6 and not list(repo.path.glob(".waypost-*"))


def test_an_edit_made_after_a_killed_merge_is_not_overwritten(repo, worktrees, isolate):
    spread_work(isolate())
    last = str(repo.path / "z")
    assert killed_at(
        0, lambda e, a: e == "os.rename" and a[1] == last, lambda: worktrees.merge("one")
    )
    repo.write({"z": "the user's"})
    assert worktrees.merge("one") == ["z"] and repo.read("z") == "the user's"


@pytest.mark.parametrize("setting", ["core.autocrlf=input", "core.fileMode=false"])
def test_what_git_keeps_only_for_a_tracked_file_is_no_conflict(repo, worktrees, isolate, setting):
    repo.write({"go.sh": "a\r\nb\r\n"})
    (repo.path / "go.sh").chmod(0o755)
    repo.commit()
    repo.git("config", *setting.split("="))
    isolate().write({"go.sh": "a\r\nb\r\nc\r\n"})
    assert worktrees.merge("one") == []
    assert (repo.path / "go.sh").read_bytes() == b"a\r\nb\r\nc\r\n"
    assert os.access(repo.path / "go.sh", os.X_OK)
