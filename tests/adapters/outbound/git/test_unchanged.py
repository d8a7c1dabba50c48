"""The short way to a tree that has not changed gives what the long way gives."""

import time

import pytest

from tests.fixtures.git import Repo
from waypost.adapters.outbound.git.program import Git
from waypost.adapters.outbound.git.trees import GitTrees

CHANGES = {
    "a clean file": lambda repo: repo.write({"a.txt": "ONE\ntwo\nthree\n"}),
    "a changed file again": lambda repo: repo.write({"src/b.txt": "d\n"}),
    "an untracked file": lambda repo: repo.write({"new dir/c d.txt": "2"}),
    "its mode": lambda repo: (repo.path / "new dir/c d.txt").chmod(0o755),
    "a new file": lambda repo: repo.write({"src/deep/e.txt": ""}),
    "a deletion": lambda repo: repo.write({"a.txt": None}),
    "the ignored files": lambda repo: repo.write({".git/info/exclude": "new*\n"}),
    "the head": lambda repo: repo.git("commit", "-q", "--allow-empty", "-m", "More"),
    "the branch": lambda repo: repo.git("checkout", "-q", "-b", "other"),
    "the repository": lambda repo: (repo.path / ".git").rename(repo.path / "gone"),
}


def warmed(repo):
    trees = GitTrees()
    time.sleep(0.06)  # a file that was written a moment ago is never trusted
    return trees, [trees.snapshot(repo.folder) for _ in range(3)][-1]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen_after_a_row_of_equal_trees(repo, change, monkeypatch):
    repo.write({"src/b.txt": "c\n", "new dir/c d.txt": "1"})
    monkeypatch.setattr("waypost.adapters.outbound.git.unchanged.FRESH_SECONDS", 600)
    (trees, before), calls, run = warmed(repo), [], Git.attempt
    monkeypatch.setattr(Git, "attempt", lambda *a, **k: (calls.append(a[1]), run(*a, **k))[1])
    assert trees.snapshot(repo.folder) == before and calls == ["status"]
    CHANGES[change](repo)
    assert before != trees.snapshot(repo.folder) == GitTrees().snapshot(repo.folder)


@pytest.mark.parametrize("hidden", ["a.txt", "inner/x"])
def test_a_change_that_git_status_hides_is_seen(repo, hidden):
    if hidden == "a.txt":
        repo.git("update-index", "--assume-unchanged", "a.txt")
    else:
        Repo.create(repo.path / "inner", {"x": "1"})
    trees, before = warmed(repo)
    repo.write({hidden: "changed"})
    assert trees.snapshot(repo.folder) != before
