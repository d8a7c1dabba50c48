"""Worktrees on a branch and isolated ones: made, committed, merged and removed, with real git."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from tests.fixtures.git import Repo
from waypost.adapters.outbound.git.trees import GitTrees
from waypost.adapters.outbound.git.worktrees import GitWorktrees
from waypost.application.evidence.ports import RepositoryError
from waypost.domain.core.errors import InvalidInput, NotFound, Refused

LINES = "".join(f"{n}\n" for n in range(20))


@pytest.fixture
def worktrees(repo):
    return GitWorktrees(repo.folder)


@pytest.fixture
def isolate(repo, worktrees):
    return lambda name="one", copy=(): Repo(worktrees.isolate(name, repo.folder, copy).folder)


def tree(repo):
    return GitTrees().snapshot(repo.folder).tree


def users_state(repo):
    """Without git's own notes on the worktrees, and their branches."""
    state = repo.users_state()
    return {k: v for k, v in state.items() if "/worktrees/" not in k and "heads/run" not in k}


def gits_state(repo):
    return {k: v for k, v in users_state(repo).items() if k.startswith(".git/")}


def assert_nothing_is_left(repo):
    assert len(repo.git("worktree", "list").splitlines()) == 1
    assert not repo.git("for-each-ref", "refs/waypost/worktrees")
    assert not list(repo.path.glob("**/.waypost/worktrees/[!.]*"))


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


def killed_at(moment, is_a_moment, work):
    """Do the work in a child that is killed at its nth such event. False if it got through."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert status in (0, 9)
        return bool(status)
    moments = count()

    def kill(event, arguments):
        if is_a_moment(event, arguments) and next(moments) == moment:
            os.kill(os.getpid(), 9)

    try:
        sys.addaudithook(kill)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def is_a_move(event, arguments):
    writers = {"worktree", "update-ref", "reset", "--reset"}
    return event == "os.rename" or (event == "subprocess.Popen" and writers & set(arguments[1]))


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


def test_a_commit_needs_no_author_where_only_the_committer_is_known(repo, worktrees, git_settings):
    git_settings.write_text("[user]\nuseConfigOnly = true\n[committer]\nname = CI\nemail = ci@x\n")
    Repo(worktrees.create("one", "run").folder).write({"x": "x"})
    worktrees.commit("one", "Work")
    assert repo.git("log", "-1", "--format=%an %cn", "run") == "waypost CI"
