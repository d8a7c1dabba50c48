"""The tree of the files as they are, beside what git itself would commit."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from tests.fixtures.git import Repo
from waypost.adapters.outbound.git import program
from waypost.adapters.outbound.git.trees import GitTrees
from waypost.application.evidence.ports import Change
from waypost.domain.code import CodeVersion, Untied
from waypost.domain.core.errors import NotFound

trees = GitTrees()
ODD = ["a b", "-n", ":(glob)*", "new\nline", "tab\tbed", 'q"\\', "ü.txt", os.fsdecode(b"\xff"), "*"]


def tree(repo):
    version = trees.snapshot(repo.folder)
    assert isinstance(version, CodeVersion), version
    return version.tree


def assert_as_git_would_commit(repo):
    before = repo.users_state()
    taken = tree(repo)
    assert repo.users_state() == before
    assert taken == repo.committed_tree() == tree(repo)


def conflict(repo):
    repo.git("switch", "-qc", "other")
    repo.commit({"a.txt": "theirs\n", "src/b.txt": None, "both": "theirs"})
    repo.git("switch", "-q", "main")
    repo.commit({"a.txt": "ours\n", "src/b.txt": "ours\n", "both": "ours"})
    repo.git("merge", "other", check=False)
    assert repo.git("ls-files", "--unmerged")


def test_a_clean_checkout_has_its_commits_tree_and_both_values_can_be_stored(repo):
    head, committed = repo.git("rev-parse", "HEAD", "HEAD^{tree}").split()
    values = [trees.snapshot(repo.folder), Untied("No git.")]
    assert values[0] == CodeVersion(committed, head, "main", repo.folder)
    stored = msgspec.json.encode(values)
    assert msgspec.json.decode(stored, type=list[CodeVersion | Untied]) == values


def test_staged_unstaged_and_untracked_work_counts_and_the_users_state_stays(repo):
    repo.write({"a.txt": "stashed"})
    repo.git("stash")
    repo.write({"a.txt": "staged", "forced.log": "x", "planned": "p", "gone": "g"})
    repo.git("add", "-f", "a.txt", "forced.log", "gone")
    repo.git("add", "-N", "planned")
    repo.write({"a.txt": "later", "src/b.txt": None, "gone": None, "n/e/w": "", "out.log": "x"})
    (repo.path / "planned").chmod(0o755)
    (repo.path / "link").symlink_to("nowhere")
    assert repo.names(tree(repo)) == {
        ".gitignore", "a.txt", "forced.log", "planned", "n/e/w", "link",
    }  # fmt: skip
    assert_as_git_would_commit(repo)


SHAPES = {
    "nothing": lambda path: None,
    "file": lambda path: path.write_text("file"),
    "folder": lambda path: Repo(path).write({"b.txt": "inner"}),
    "link": lambda path: path.symlink_to("src"),
    "repository": lambda path: Repo.create(path, {"c.txt": "inner"}),
}


@pytest.mark.parametrize("old", SHAPES)
def test_a_path_may_change_from_any_kind_of_thing_to_any_other(repo, old):
    path = repo.path / "thing"
    SHAPES[old](path)
    repo.commit()
    for new in SHAPES.keys() - {old} - {{"repository": "folder", "folder": "repository"}.get(old)}:
        repo.git("read-tree", "HEAD")
        shutil.rmtree(path, ignore_errors=True)
        path.unlink(missing_ok=True)
        SHAPES[new](path)
        taken = tree(repo)
        repo.git("read-tree", "--empty")
        repo.git("add", "-A")
        assert taken == repo.git("write-tree"), new


def test_odd_file_names_are_taken_and_listed_as_text(repo):
    old = tree(repo)
    repo.write({name: f"{n}\n" for n, name in enumerate(ODD)})
    new, readable = tree(repo), {*ODD[:-2], "\\xff", "*"}
    assert {change.path for change in trees.changes(repo.folder, old, new)} == readable
    assert set(trees.untracked(repo.folder, new)) == readable
    assert "+++ b/ü.txt" in trees.patch(repo.folder, old, new).encode().decode()
    assert_as_git_would_commit(repo)


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_tree_is_taken_before_the_first_commit(tmp_path, git_settings, hashes):
    repo = Repo.create(tmp_path / "new\nrepo ", None, f"--object-format={hashes}")
    empty = trees.snapshot(repo.folder)
    assert (empty.commit, empty.branch) == (None, "main")
    repo.write({"first": "1\n"})
    assert trees.changes(repo.folder, empty.tree, tree(repo)) == [Change("first", "added", 1, 0)]
    assert trees.untracked(repo.folder, tree(repo)) == ["first"]
    assert_as_git_would_commit(repo)


def test_a_project_in_a_subfolder_of_a_detached_linked_worktree_takes_all_of_it(repo, tmp_path):
    repo.git("worktree", "add", "--detach", tmp_path / "linked")
    linked, main = Repo(tmp_path / "linked"), tree(repo)
    linked.write({"outside": "the project"})
    version = trees.snapshot(f"{linked.folder}/src")
    assert (version.branch, version.folder) == (None, f"{linked.folder}/src")
    assert version.tree == linked.committed_tree() != main == tree(repo)


def test_a_merge_with_conflicts_is_taken_as_it_is_on_disk(repo):
    conflict(repo)
    assert "<<<<<<<" in repo.git("show", f"{tree(repo)}:a.txt")
    assert_as_git_would_commit(repo)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_was_told_to_overlook_still_counts(repo, flag):
    clean = tree(repo)
    repo.git("update-index", flag, ".gitignore", "a.txt", "src/b.txt")
    assert tree(repo) == clean
    repo.write({"a.txt": "hidden\n", "src/b.txt": None})
    before, found = repo.users_state(), trees.changes(repo.folder, clean, tree(repo))
    assert [(c.path, c.status) for c in found] == [("a.txt", "modified"), ("src/b.txt", "deleted")]
    assert repo.users_state() == before


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_what_a_sparse_checkout_leaves_out_is_not_deleted(repo, index):
    repo.commit({"far/c": "c", "far/d": "d"})
    whole = tree(repo)
    repo.git("sparse-checkout", "set", "--cone", index, "src")
    assert not (repo.path / "far").exists() and tree(repo) == whole
    repo.write({"far/c": "edited", "far/e": "e"})
    assert [c.path for c in trees.changes(repo.folder, whole, tree(repo))] == ["far/c", "far/e"]


def test_an_edit_in_the_same_instant_as_the_index_is_seen_later(repo):
    for _ in range(20):  # until all of it falls within one second
        second = int(time.time())
        repo.write({"a.txt": "AAAA"})
        repo.git("add", "a.txt")
        repo.write({"a.txt": "BBBB"})
        if int(time.time()) == second:
            break
    time.sleep(1.05 - time.time() % 1)
    assert repo.git("show", f"{tree(repo)}:a.txt") == "BBBB"


@pytest.mark.parametrize(
    "setting",
    ["splitIndex=true", "ignoreStat=true", "untrackedCache=true", "autocrlf=true", "safecrlf=true"],
)
def test_the_users_settings_hide_nothing_and_no_hook_runs(repo, setting):
    repo.git("config", "core.autocrlf", "input")
    repo.git("config", *f"core.{setting}".split("="))
    repo.commit({"a.txt": "again"})
    for name in ("post-index-change", "reference-transaction"):
        repo.write({f".git/hooks/{name}": "#!/bin/sh\ntouch hooked"})
        (repo.path / ".git/hooks" / name).chmod(0o755)
    repo.write({"a.txt": "mixed\r\nends\n"})
    before = repo.users_state()
    assert repo.git("show", f"{tree(repo)}:a.txt") == "mixed\nends"
    assert repo.users_state() == before


def test_the_variables_of_a_git_hook_do_not_lead_to_another_repository(repo, tmp_path, monkeypatch):
    expected, other = tree(repo), Repo.create(tmp_path / "other", {"x": "x"})
    monkeypatch.setenv("GIT_DIR", f"{other.folder}/.git")
    monkeypatch.setenv("GIT_INDEX_FILE", f"{other.folder}/.git/index")
    assert tree(repo) == expected


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_an_lfs_file_is_taken_as_its_pointer(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.write({".gitattributes": "*.bin filter=lfs -text\n", "big.bin": os.urandom(5000)})
    first = tree(repo)
    assert "size 5000" in repo.git("show", f"{first}:big.bin")
    assert not (repo.path / ".git/hooks/pre-push").exists()
    repo.write({"big.bin": os.urandom(5000)})
    assert first != tree(repo) == repo.committed_tree()


def test_each_edit_inside_a_submodule_changes_the_tree_and_can_be_shown_after_gc(repo, tmp_path):
    library = Repo.create(tmp_path / "library", {"lib.txt": "old\n"})
    library.add_submodule("deep", Repo.create(tmp_path / "deep", {"d": "d\n"}))
    inner = repo.add_submodule("lib", library)
    repo.git("config", "submodule.lib.ignore", "all")
    seen = [tree(repo)]
    assert seen == [repo.git("rev-parse", "HEAD^{tree}")]
    for edit in ({"lib.txt": "new\n"}, {"lib.txt": "newer\n"}, {"u": "u"}, {"deep/d": "e\n"}):
        inner.write(edit)
        before = repo.users_state()
        assert tree(repo) not in seen
        assert repo.users_state() == before
        seen.append(tree(repo))
    inner.write({"lib.txt": "old\n", "u": None, "deep/d": "d\n"})
    assert tree(repo) == seen[0]
    inner.git("gc", "-q", "--prune=now")
    assert trees.changes(repo.folder, *seen[:2]) == [Change("lib", "modified", None, None)]
    assert "-old\n+new\n" in trees.patch(repo.folder, *seen[:2])
    trees.release(repo.folder, seen)
    assert not any(
        r.git("for-each-ref", "refs/waypost") for r in (inner, Repo(inner.path / "deep"))
    )
    repo.git("submodule", "deinit", "-f", "lib")
    assert tree(repo) == seen[0]


def test_a_repository_inside_with_no_commit_counts_too(repo):
    inner = Repo.create(repo.path / "scaffold")
    first = tree(repo)
    inner.write({"x": "x"})
    assert tree(repo) != first


@pytest.mark.parametrize("committed", [False, True])
def test_waypost_s_own_files_never_count_and_the_users_do(repo, committed):
    project, own = Repo(repo.path / "src"), GitTrees(f"{repo.folder}/data/[a] log")
    clean = own.snapshot(project.folder).tree
    names = [
        *(f".waypost/{name}" for name in ("events.db", "events.db-wal", "events.db.lock")),
        *(f".waypost/{name}" for name in ("parsed.cache", "runs/1/out", "attestations/1.json")),
        *(f"../data/[a] log{end}" for end in ("", "-shm", ".lock", "-leases/1")),
        "../other/.waypost/attestations/2.json",
        "workflow_state.json",
    ]
    project.write(dict.fromkeys(names, "1"))
    if committed:
        repo.commit()
        project.write(dict.fromkeys(names, "22"))
    assert own.snapshot(project.folder).tree == clean
    users = {
        "src/.waypost/config.toml", "src/.waypost/definitions/runs/a.yml", "data/[a] log-reader.py",
        "src/app/workflow_state.json", "src/not.waypost/runs/x",
    }  # fmt: skip
    repo.write(dict.fromkeys(users, "1"))
    assert repo.names(own.snapshot(project.folder).tree) - repo.names(clean) == users


def test_a_real_run_in_a_project_that_ignores_nothing_changes_nothing(place, git_settings):
    place.define("work.json", {"steps": [{"id": "one", "prompt": "Do."}]})
    repo = Repo.create(place.folder)
    before = tree(repo)
    place.open().playbooks.next_step(workflow_id="work", current_step=0)
    assert "events.db" in repo.git("status", "--short", "-uall")
    assert tree(repo) == before


def test_changes_have_their_status_and_line_counts(repo):
    repo.commit({"moved": "m\n" * 20, ":odd": "1\n"})
    old = tree(repo)
    repo.write({"a.txt": "one\n2\n2b\nthree\n", "src/b.txt": None, "image": b"\0\1", ":odd": ""})
    repo.write({"moved": None, "here": "m\n" * 21})
    new = tree(repo)
    assert trees.changes(f"{repo.folder}/src", old, new) == [
        Change(":odd", "modified", 0, 1),
        Change("a.txt", "modified", 2, 1),
        Change("here", "renamed", 1, 0, "moved"),
        Change("image", "added", None, None),
        Change("src/b.txt", "deleted", 0, 1),
    ]
    assert "-two\n+2\n+2b\n" in trees.patch(repo.folder, old, new)
    assert trees.untracked(repo.folder, new) == ["here", "image"]
    assert trees.changes(repo.folder, new, new) == []


def test_a_tree_outlives_gc_until_it_is_released(repo):
    clean = tree(repo)
    repo.write({"draft": "never committed\n"})
    drafted = tree(repo)
    repo.write({"draft": None})
    repo.git("gc", "-q", "--prune=now")
    assert "+never committed" in trees.patch(repo.folder, clean, drafted)
    assert repo.git("rev-list", "--all", "--count") == "1"
    repo.git("fsck", "--strict")
    assert trees.kept(repo.folder) == {clean, drafted}
    trees.release(repo.folder, [drafted])
    repo.git("gc", "-q", "--prune=now")
    assert trees.kept(repo.folder) == {clean}
    for missing in (drafted, "--output=x", "HEAD"):
        with pytest.raises(NotFound, match="has no tree"):
            trees.patch(repo.folder, clean, missing)


def test_locks_that_git_left_behind_and_other_callers_are_no_obstacle(repo):
    expected = repo.git("rev-parse", "HEAD^{tree}")
    repo.write({".git/index.lock": "", f".git/refs/waypost/trees/{expected}.lock": ""})
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(tree, [repo] * 4)) == trees.kept(repo.folder) == {expected}


def test_a_kill_in_the_middle_leaves_the_users_state_and_is_tidied_later(repo, tmp_path):
    reached = tmp_path / "reached"
    repo.git(
        "config",
        "filter.slow.clean",
        f"echo $PPID > {reached}.new; mv {reached}.new {reached}; sleep 2; cat",
    )
    repo.write({".gitattributes": "new filter=slow", "new": "x", "a.txt": "edited"})
    before = repo.users_state()
    script = f"from {GitTrees.__module__} import GitTrees; GitTrees().snapshot('.')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=repo.path) as process:
        while not reached.exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    os.killpg(int(reached.read_text()), 9)  # the git that it started
    assert repo.users_state() == before
    assert list(repo.path.glob(".git/.waypost-*"))
    repo.git("config", "--unset", "filter.slow.clean")
    assert_as_git_would_commit(repo)
    assert not list(repo.path.glob(".git/.waypost-*"))


def test_a_git_that_hangs_is_stopped(repo, monkeypatch):
    monkeypatch.setattr(program, "SECONDS", 1)
    repo.git("config", "filter.stuck.clean", "sleep 600")
    repo.write({".gitattributes": "new filter=stuck", "new": "x"})
    assert "did not end within" in trees.snapshot(repo.folder).reason


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ({".git/index": "nonsense" * 9}, "index file corrupt"),
        ({".git/HEAD": "nonsense"}, "may be damaged"),
        ({".git/refs/heads/main": "1" * 40}, "is damaged"),
        ({".git/refs/heads/main": "nonsense"}, "HEAD"),
        ({".git/config": "[nonsense"}, "bad config line"),
    ],
)
def test_a_damaged_repository_is_untied_with_the_reason(repo, damage, reason):
    inner = Repo.create(repo.path / "inner", {"x": "x"})
    inner.write(damage)
    assert reason in trees.snapshot(inner.folder).reason


def test_without_git_or_a_repository_that_sees_the_folder_nothing_is_tied(
    repo, tmp_path, monkeypatch
):
    repo.write({"plain.log/x": "x", "../plain/x": "x"})
    assert "is ignored by" in trees.snapshot(f"{repo.folder}/plain.log").reason
    assert "not in a git repository" in trees.snapshot(f"{tmp_path}/plain").reason
    assert "is not there" in trees.snapshot(f"{tmp_path}/absent").reason
    monkeypatch.setenv("PATH", str(tmp_path))
    assert trees.snapshot(repo.folder) == Untied("Git is not installed, or is not on the PATH.")


@pytest.mark.parametrize("setting", ["suppressBlankEmpty = true", "external = true", "context = 0"])
def test_the_users_settings_do_not_change_a_patch(repo, tmp_path, git_settings, setting):
    inner = repo.add_submodule("lib", Repo.create(tmp_path / "lib", {"f": "a\n\nb\n"}))
    repo.commit({"f": "a\n\nb\n"})
    before = tree(repo)
    repo.write({"f": "a\n\nb\nouter\n"})
    inner.write({"f": "a\n\nb\ninner\n"})
    git_settings.write_text(f"[diff]\n{setting}\n")
    patch = GitTrees().patch(repo.folder, before, tree(repo))
    assert "+++ b/f\n@@ -1,3 +1,4 @@\n a\n \n b\n+outer" in patch
    assert "+++ b/lib/f\n@@ -1,3 +1,4 @@\n a\n \n b\n+inner" in patch


def test_a_file_that_is_only_intended_to_be_added_counts(repo):
    repo.write({"empty": "", "full": "x"})
    repo.git("add", "-N", ".")
    assert tree(repo) == repo.committed_tree()
