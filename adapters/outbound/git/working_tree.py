"""The tree of the files as they are: what `git add -A` would stage, and what it overlooks."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct

from waypost.adapters.outbound.git.own_files import OwnFiles, containing, is_attestation
from waypost.adapters.outbound.git.program import Git, records
from waypost.adapters.outbound.git.repository import Repository, locate
from waypost.adapters.outbound.git.scratch_index import ScratchIndex, is_beyond_link, scratch_index

GITLINK = b"160000"
_FLAGGED = re.compile(rb"\0([Ssh]) (\d+ \w+) 0\t([^\0]+)")
"""In `ls-files -s -v`: an entry marked skip-worktree (S), assume-unchanged (h) or both (s)."""


class Nested(Struct, frozen=True):
    """A submodule, or any other repository inside this one."""

    path: bytes
    repository: Repository
    head: str | None
    stand_in: str | None
    """A stand-in commit of its files, if they differ from its head."""

    nested: "list[Nested]"


class Files(Struct, frozen=True):
    tree: str
    nested: list[Nested]
    shows_in_status: bool
    """Whether `git status` would name any file that changes."""


def working_tree(repository: Repository, store: str | None, to_commit: bool = False) -> Files:
    """Compute the tree of the files on disk.

    With `to_commit`, it includes attestations and leaves waypost's other files as the index has
    them. It also records each submodule by its head, since nobody else could fetch a stand-in.
    """
    own = OwnFiles(repository, store)
    with scratch_index(repository) as index, ThreadPoolExecutor(2) as pool:
        index.copy_users()
        others = pool.submit(index.git.run, "ls-files", "-z", "--others", "--exclude-standard")
        differing = pool.submit(_differing, index.git)
        listing = index.git.run("ls-files", "-z", "--stage", "-v")
        hidden = _hidden(repository, listing)
        linked = {
            record.partition(b"\t")[2]
            for record in containing(listing, [b" " + GITLINK + b" "])
            if record[2:8] == GITLINK
        }
        unwanted = set() if to_commit else own.among(listing)
        new, changed = records(others.result()), differing.result()

        def counts(path: bytes) -> bool:
            return path not in own or (to_commit and is_attestation(path))

        linked |= {path[:-1] for path in new if path.endswith(b"/")}
        linked |= {path for path, mode in changed.items() if mode == GITLINK}
        nested = [
            _nested(path, place)
            for path in sorted(filter(counts, linked))
            if (place := nested_checkout(repository, path))
        ]
        paths = {path.removesuffix(b"/") for path in (*changed, *hidden, *new)}
        index.enter(list(hidden.values()))
        index.read_files(sorted(filter(counts, paths - {each.path for each in nested})))
        _link(index, nested, to_commit)
        index.remove(unwanted)
        return Files(index.tree(), nested, not (hidden or linked))


def committed_tree(repository: Repository, revision: str, store: str | None) -> str:
    """What `working_tree` gives in a clean checkout of the revision."""
    listing = repository.git.run("ls-tree", "-r", "-z", revision)
    if not (unwanted := OwnFiles(repository, store).among(listing)):
        return repository.git.line("rev-parse", f"{revision}^{{tree}}")
    with scratch_index(repository) as index:
        index.git.run("read-tree", revision)
        index.remove(unwanted)
        return index.tree()


def _differing(git: Git) -> dict[bytes, bytes]:
    """The tracked paths that may have changed, each with its mode on disk."""
    fields = records(git.run("diff-files", "-z", "--raw", "-0", "--ignore-submodules=dirty"))
    return {path: line.split()[1] for line, path in zip(fields[::2], fields[1::2], strict=True)}


def _hidden(repository: Repository, listing: bytes) -> dict[bytes, bytes]:
    """The entries whose files git has been told not to look at, by path.

    A file that a sparse checkout leaves out is not deleted, so its entry stays as it is.
    """
    flagged = _FLAGGED.findall(b"\0" + listing)
    sparse = flagged and repository.git.find("config", "--bool", "core.sparseCheckout") == "true"
    root = os.fsencode(repository.root) + b"/"
    return {
        path: entry + b"\t" + path
        for flag, entry, path in flagged
        if not sparse or flag == b"h" or os.path.lexists(root + path)
    }


def nested_checkout(repository: Repository, path: bytes) -> Path | None:
    place = repository.root / os.fsdecode(path)
    is_there = os.path.lexists(place / ".git")
    return place if is_there and not is_beyond_link(repository.root, path + b"/.git") else None


def _nested(path: bytes, place: Path) -> Nested:
    repository = locate(place)
    head, files = repository.head(), working_tree(repository, None)
    is_clean = head and files.tree == committed_tree(repository, head, None)
    stand_in = None if is_clean else repository.stand_in(files.tree, head)
    return Nested(path, repository, head, stand_in, files.nested)


def _link(index: ScratchIndex, nested: list[Nested], to_commit: bool) -> None:
    index.enter(
        [
            b"%s %s\t%s" % (GITLINK, commit.encode(), each.path)
            for each in nested
            if (commit := each.head if to_commit else each.stand_in or each.head)
        ]
    )
