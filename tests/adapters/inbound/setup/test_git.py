"""A project set up by `init`, as git sees it."""

import shutil
import subprocess
from pathlib import Path

import pytest

import waypost
from tests.fixtures.init import BOOK, init, write

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *arguments], check=True, capture_output=True).stdout


@needs_git
@pytest.mark.parametrize("flags", [[], ["--store=data/[a] log.db"]])
def test_git_sees_the_set_up_and_not_the_store(here, flags):
    git("init")
    write(".gitignore", "*.pyc")
    init(*flags)
    git("add", ".")
    with waypost.open() as app:
        app.playbooks.select("fix-a-bug")
        assert git("ls-files", "--others", "--exclude-standard") == b""
    assert b".waypost/definitions/fix-a-bug.yml" in git("ls-files")
    assert Path(".gitignore").read_text().splitlines()[0] == "*.pyc"


@needs_git
@pytest.mark.parametrize("share", [True, False])
def test_worktrees_share_a_store_if_asked_and_keep_their_own_definitions(here, share):
    git("init")
    init(*["--share-worktrees"] * share)
    git("add", ".")
    git("commit", "-m", "Set up")
    branch = here.parent / "branch"
    git("worktree", "add", branch)
    (branch / ".waypost/definitions/new.yml").write_text(BOOK)
    with waypost.open(branch) as there, waypost.open(here) as main:
        there.playbooks.select("new")
        assert [run.definition for run in main.runs.listing().runs] == ["new"] * share
        assert main.workspace.library.get("new") is None
