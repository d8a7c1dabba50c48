import pytest

from tests.fixtures.git import Repo
from waypost.adapters.outbound.git.worktrees import GitWorktrees


@pytest.fixture
def worktrees(repo):
    return GitWorktrees(repo.folder)


@pytest.fixture
def isolate(repo, worktrees):
    return lambda name="one", copy=(): Repo(worktrees.isolate(name, repo.folder, copy).folder)
