"""Worktrees on a branch: made, committed and removed, with real git."""

import shutil
from itertools import count

import pytest

from tests.fixtures.git import Repo
from tests.fixtures.worktrees import assert_nothing_is_left, killed_at, tree, users_state
from waypost.adapters.outbound.git.worktrees import GitWorktrees
from waypost.application.evidence.ports import RepositoryError
from waypost.domain.core.errors import InvalidInput, NotFound, Refused


def test_work_on_a_new_branch_is_committed_there_and_the_checkout_is_untouched(repo):
    repo.write({"a.txt": "uncommitted", "src/.env": "SECRET", "src/logs/deep/x.log": "x"})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    worktrees, before = GitWorktrees(f"{repo.folder}/src"), users_state(repo)
    status, start = repo.git("--no-optional-locks", "status", "-s"), repo.git("rev-parse", "HEAD")
    made = worktrees.create("one", "run/one", [".env", "logs", "*.txt", "absent.*"])
    work = Repo(made.folder)
    assert (made.not_found, worktrees.listing()) == (("absent.*",), [made])
    assert (work.read(".env"), work.read("logs/deep/x.log")) == ("SECRET", "x")
    assert work.read("../a.txt") == "one\ntwo\nthree\n"
    assert worktrees.commit("one", "Nothing yet").commit == start

    work.write({"new.py": "new", "b.txt": None, ".waypost/events.db": "x"})
    checked = tree(work)
    assert worktrees.create("one", "run/one") == made
    assert not worktrees.remove("one")
    worktrees.commit("one", "-F Añadir\n\n# Why")
    work.write({".waypost/attestations/one.json": "{}"})
    assert not worktrees.remove("one")
    version = worktrees.commit("one", "Attest")
    assert (version.tree, version.branch) == (checked, "run/one")
    assert worktrees.commit("one", "Again") == version
    assert not work.git("status", "-s", "-uno")
    assert repo.git("--no-optional-locks", "status", "-s") == status

    assert worktrees.remove("one") and worktrees.remove("one")
    assert repo.git("log", "-1", "--format=%an: %B", "run/one~") == "Test: -F Añadir\n\n# Why"
    assert repo.names("run/one") == {
        ".gitignore", "a.txt", "src/new.py", "src/.waypost/attestations/one.json",
    }  # fmt: skip
    assert users_state(repo) == before
    assert_nothing_is_left(repo)


def test_a_commit_needs_no_name_in_gits_settings(repo, worktrees, git_settings):
    git_settings.write_text("[user]\nuseConfigOnly = true\n")
    Repo(worktrees.create("one", "run").folder).write({"x": "x"})
    worktrees.commit("one", "Work")
    assert repo.git("log", "-1", "--format=%an", "run") == "waypost"


def test_what_cannot_be_made_is_refused_and_leaves_nothing(repo, worktrees, tmp_path):
    repo.write({"secret": "x"})
    for error, why, arguments in [
        (Refused, "already a branch", ("one", "main")),
        (InvalidInput, "a branch can have", ("one", "a..b")),
        (InvalidInput, "a branch can have", ("one", "-f")),
        (RepositoryError, "refs/heads/main", ("one", "main/under")),
        (InvalidInput, "cannot name a worktree", ("../one", "run")),
        (InvalidInput, "secret, which git does not ignore", ("one", "run", ["secret"])),
        (InvalidInput, "within the repository", ("one", "run", ["../gitconfig"])),
    ]:
        with pytest.raises(error, match=why):
            worktrees.create(*arguments)
        assert repo.git("branch") == "* main"
        assert_nothing_is_left(repo)
    with pytest.raises(Refused, match="Commit first"):
        GitWorktrees(Repo.create(tmp_path / "new").folder).create("one", "run")
    with pytest.raises(NotFound):
        worktrees.merge("one")
    repo.write({".waypost/worktrees/one/somebody's": "work"})
    with pytest.raises(Refused, match="there already"):
        worktrees.create("one", "run")
    assert not worktrees.remove("one")


def test_conflicts_are_not_committed_and_a_resolved_merge_has_both_parents(repo, worktrees):
    work = Repo(worktrees.create("one", "run").folder)
    parents = [work.commit({"a.txt": "ours"}), repo.commit({"a.txt": "theirs"})]
    work.git("merge", "main", check=False)
    with pytest.raises(Refused, match="has conflicts"):
        worktrees.commit("one", "Merge")
    work.git("checkout", "HEAD", "a.txt")
    assert worktrees.commit("one", "Merge") == worktrees.commit("one", "Again")
    assert repo.git("log", "-1", "--format=%P", "run").split() == parents


def test_commits_on_no_branch_and_worktrees_inside_are_not_removed(worktrees):
    work = Repo(worktrees.create("one", "run").folder)
    work.git("switch", "-q", "--detach")
    work.commit({"x": "x"})
    assert not worktrees.remove("one")
    work.git("switch", "-qc", "the-agents-own")
    work.git("worktree", "add", "--detach", "ignored.log")
    assert not worktrees.remove("one")
    work.git("worktree", "remove", "ignored.log")
    assert worktrees.commit("one", "Work").branch == "the-agents-own"
    assert worktrees.remove("one")


def test_a_worktree_that_lost_its_link_is_not_taken_for_the_users_checkout(repo, worktrees):
    work = Repo(worktrees.create("one", "run").folder)
    work.write({".git": None})
    repo.write({"a.txt": "the user's"})
    for call in (lambda: worktrees.commit("one", "Work"), lambda: worktrees.remove("one")):
        with pytest.raises(NotFound, match="worktree repair"):
            call()
    shutil.rmtree(work.path)
    assert worktrees.remove("one")
    assert_nothing_is_left(repo)


def test_work_in_a_submodule_is_never_lost(repo, worktrees, isolate, tmp_path):
    repo.add_submodule("lib", Repo.create(tmp_path / "library", {"l": "l"})).write({"l": "dirty"})
    isolate().write({"x": "x"})
    assert worktrees.merge("one") == [] and repo.read("lib/l") == "dirty"
    work = isolate()
    work.write({"lib/unseen": "x"})
    assert not worktrees.remove("one")
    work.write({"lib/unseen": None})
    work.git("submodule", "update", "--init")
    work.write({"lib/l": "edited"})
    assert worktrees.merge("one") == ["lib"] and not worktrees.remove("one")
    work.write({"lib/l": "l"})
    assert worktrees.remove("one")

    work = Repo(worktrees.create("two", "run").folder)
    work.git("submodule", "update", "--init")
    work.write({"lib/l": "edited"})
    with pytest.raises(Refused, match="lib in it has changes"):
        worktrees.commit("two", "Work")
    Repo(work.path / "lib").commit()
    worktrees.commit("two", "Work")
    assert not worktrees.remove("two")


def is_a_move(event, arguments):
    writers = {"worktree", "update-ref", "reset", "--reset"}
    return event == "os.rename" or (event == "subprocess.Popen" and writers & set(arguments[1]))


def test_making_committing_and_removing_survive_a_kill_at_any_move(repo, worktrees):
    def whole_life(branch):
        if not repo.git("ls-tree", branch, "work", check=False):
            Repo(worktrees.create("one", branch).folder).write({"work": "done"})
            worktrees.commit("one", "Work")
        assert worktrees.remove("one")

    before = users_state(repo)
    for moment in count():
        branch = f"run-{moment}"
        was_killed = killed_at(moment, is_a_move, lambda branch=branch: whole_life(branch))
        whole_life(branch)
        assert repo.git("log", "--format=", "--name-only", f"main..{branch}") == "work"
        assert_nothing_is_left(repo)
        if not was_killed:
            break
    assert moment > 8 and users_state(repo) == before


def test_a_commit_needs_no_author_where_only_the_committer_is_known(repo, worktrees, git_settings):
    git_settings.write_text("[user]\nuseConfigOnly = true\n[committer]\nname = CI\nemail = ci@x\n")
    Repo(worktrees.create("one", "run").folder).write({"x": "x"})
    worktrees.commit("one", "Work")
    assert repo.git("log", "-1", "--format=%an %cn", "run") == "waypost CI"
