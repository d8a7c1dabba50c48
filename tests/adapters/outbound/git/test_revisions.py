"""Finding and reading commits, in full clones and in the shallow ones that CI makes."""

from pathlib import Path

import pytest

from tests.fixtures.git import Repo
from waypost.adapters.outbound.git.revisions import GitRevisions
from waypost.adapters.outbound.git.trees import GitTrees
from waypost.application.evidence.ports import RepositoryError
from waypost.domain.core.errors import InvalidInput, NotFound

revisions = GitRevisions()


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), "../clone")
    return Repo(repo.path.parent / "clone")


def fork(repo):
    """Leaves `main` and `work` two commits each past the base, and `main` checked out."""
    base = repo.commit({"base": "1"})
    repo.git("switch", "-qc", "work")
    repo.commit({"work": "1"}), repo.commit({"work": "2"})
    repo.git("switch", "-q", "main")
    repo.commit({"main": "1"}), repo.commit({"main": "2"})
    return base


def test_any_of_gits_names_for_a_commit_is_resolved_and_anything_else_is_refused(repo):
    head = repo.commit()
    repo.git("tag", "-am", "Release", "v1")
    for name in ("HEAD", "main", "v1", head[:8], ":/Work"):
        assert revisions.resolve(repo.folder, name) == head
    for name in ("nope", "", "--all", "^HEAD", "HEAD^{tree}", "HEAD~1..HEAD", "0" * 40, "a\0"):
        with pytest.raises(NotFound, match="has no commit"):
            revisions.resolve(repo.folder, name)
    with pytest.raises(RepositoryError, match="not in a git repository"):
        (repo.path.parent / "plain").mkdir()
        revisions.resolve(str(repo.path.parent / "plain"), "HEAD")


def test_the_default_branch_is_the_remotes_before_a_local_one(repo):
    assert revisions.default_branch(repo.folder) == "refs/heads/main"
    repo.git("switch", "-qc", "develop")
    copy = clone(repo)
    assert revisions.default_branch(copy.folder) == "refs/remotes/origin/develop"
    copy.git("remote", "set-head", "origin", "-d")
    copy.git("branch", "main")
    assert revisions.default_branch(copy.folder) == "refs/remotes/origin/main"
    repo.git("branch", "-d", "main")
    with pytest.raises(NotFound, match="--base"):
        revisions.default_branch(repo.folder)


def test_the_merge_base_is_where_the_work_left_the_default_branch(repo):
    base = fork(repo)
    assert revisions.merge_base(repo.folder, "work", "main") == base
    repo.git("switch", "-q", "--orphan", "apart")
    repo.commit()
    with pytest.raises(NotFound, match="share no history"):
        revisions.merge_base(repo.folder, "apart", "main")


def test_a_shallow_clone_says_how_to_get_what_it_lacks(repo):
    base = fork(repo)
    copy = clone(repo, "--depth=1", "--branch=work")
    with pytest.raises(NotFound, match="fetch-depth: 0"):
        revisions.default_branch(copy.folder)
    with pytest.raises(NotFound, match="fetch-depth: 0"):
        revisions.resolve(copy.folder, base)
    copy.git("fetch", "-q", "--depth=1", "origin", "main:main")
    with pytest.raises(NotFound, match="fetch-depth: 0"):
        revisions.merge_base(copy.folder, "HEAD", "main")
    copy.git("fetch", "-q", "--depth=3", "origin", "main", "work")
    assert revisions.merge_base(copy.folder, "HEAD", "main") == base


def test_a_shallow_clone_never_passes_off_an_older_commit_as_the_base(repo):
    old = repo.commit()
    repo.git("branch", "side")
    true_base = fork(repo)
    for branch in ("main", "work"):  # each gets a short way to the old commit
        repo.git("switch", "-qC", "side", old)
        repo.commit({f"side-{branch}": "1"})
        repo.git("switch", "-q", branch)
        repo.git("merge", "-q", "--no-edit", "side")
    assert revisions.merge_base(repo.folder, "work", "main") == true_base
    repo.git("branch", "-D", "side")
    copy = clone(repo, "--depth=3", "--no-single-branch")
    assert copy.git("merge-base", "HEAD", "origin/main") == old
    with pytest.raises(NotFound, match="shallow"):
        revisions.merge_base(copy.folder, "HEAD", "origin/main")


def test_work_committed_whole_has_the_snapshots_tree_in_any_clone_and_after_a_squash(repo):
    repo.git("config", "core.autocrlf", "input")
    repo.write({"src/new.py": "a\r\nb\r\n", "a.txt": None, "src/.waypost/config.toml": ""})
    taken = GitTrees().snapshot(f"{repo.folder}/src").tree
    repo.commit({"src/.waypost/attestations/run.json": "{}", "src/.waypost/events.db": "x"})
    repo.git("reset", "-q", "--soft", "HEAD~")
    head = repo.commit()
    copy = clone(repo, "--depth=1")
    copy.write({"src/new.py": "The checkout has no say."})
    before = copy.users_state()
    assert revisions.tree(f"{copy.folder}/src", head) == taken
    assert copy.users_state() == before
    assert revisions.tree(repo.folder, repo.commit({"late": "edit"})) != taken


def test_files_are_listed_and_read_from_the_project_as_they_were(repo):
    old = repo.commit({"src/[d]/x\ny": b"\0\xff\n", "src/[d]/e/f": "", "src/d/other": "o"})
    new, project = repo.commit({"src/[d]/e/f": "changed"}), f"{repo.folder}/src"
    before, after = (revisions.files(project, commit, "[d]") for commit in (old, new))
    assert {path: before[path] == after[path] for path in before} == {
        "[d]/x\ny": True, "[d]/e/f": False,
    }  # fmt: skip
    assert "../a.txt" in revisions.files(project, old, "..")
    assert revisions.files(project, old, "absent") == {}
    assert revisions.read(project, old, "[d]/x\ny") == b"\0\xff\n"
    assert revisions.read(project, old, "[d]/e/f") == b""
    assert revisions.read(project, old, "../a.txt") == b"one\ntwo\nthree\n"
    assert revisions.read(project, old, "absent") is revisions.read(project, old, "d") is None
    for path in ("../../outside", str(repo.path / "a.txt")):
        with pytest.raises(InvalidInput, match="within the repository"):
            revisions.read(project, old, path)


def test_an_export_holds_the_revision_and_nothing_of_the_checkout(repo):
    repo.write({"src/books/a.yml": "old", "shared/deep/b.yml": "shared", "unasked": "x"})
    repo.write({".gitattributes": "*.yml export-ignore"})
    links = {
        "shared": "../../shared", "loop": "loop", "out": "../../../gitconfig",
        "checkout": repo.path / "a.txt",
    }  # fmt: skip
    for name, target in links.items():
        (repo.path / "src/books" / name).symlink_to(target)
    old, project = repo.commit(), f"{repo.folder}/src"
    repo.commit({"src/books/a.yml": "new", "shared/deep/b.yml": "new"})
    with revisions.export(project, old, ["books"]) as folder:
        books = Repo(Path(folder, "books"))
        assert (books.read("a.yml"), books.read("shared/deep/b.yml")) == ("old", "shared")
        assert {path.name for path in books.path.iterdir()} == {"a.yml", "shared", "loop"}
        assert not Path(folder, "../unasked").exists()
    assert not Path(folder).exists()
    assert revisions.read(project, old, "books/shared/deep/b.yml") == b"shared"
    assert revisions.read(project, old, "books/loop") is None
    with revisions.export(repo.folder, old) as folder:
        assert Repo(folder).read("unasked") == "x"


def test_a_name_that_a_tag_and_a_branch_give_to_different_commits_is_refused(repo):
    base, other = fork(repo), clone(repo)
    other.git("tag", "origin/main", "refs/remotes/origin/main")
    tip = revisions.resolve(other.folder, "origin/main")
    other.git("tag", "-f", "origin/main", base)
    for name in ("origin/main", "origin/main~1"):
        with pytest.raises(InvalidInput, match="refs/tags/origin/main, refs/remotes/origin/main"):
            revisions.resolve(other.folder, name)
    assert revisions.resolve(other.folder, "refs/remotes/origin/main") == tip != base
