"""Refs that protect trees from `git gc`. They point at trees, so `git log --all` omits them."""

import os
from collections.abc import Collection

from waypost.adapters.outbound.git.repository import Repository
from waypost.adapters.outbound.git.working_tree import Nested
from waypost.application.evidence.ports import RepositoryError

TREES = "refs/waypost/trees/"
SUBMODULES = "refs/waypost/submodules/"
"""In a submodule, refs to stand-in commits of its uncommitted files, by the outer tree's id."""


def keep(repository: Repository, space: str, name: str, target: str) -> None:
    try:
        repository.git.run("update-ref", space + name, target)
    except RepositoryError:  # a git that was killed has left a lock on that name
        if name not in refs(repository, space).values():
            repository.git.run("update-ref", f"{space}{name}-{os.urandom(4).hex()}", target)


def keep_nested(nested: list[Nested], tree: str) -> None:
    for each in nested:
        if each.stand_in:
            keep(each.repository, f"{SUBMODULES}{each.stand_in}/", tree, each.stand_in)
        keep_nested(each.nested, tree)


def refs(repository: Repository, space: str) -> dict[str, str]:
    """Each ref, with the name that it was kept under."""
    found = repository.git.line("for-each-ref", "--format=%(refname)", space).split()
    return {ref: ref.rpartition("/")[2].partition("-")[0] for ref in found}


def release(repository: Repository, space: str, names: Collection[str] | None = None) -> None:
    """Delete the named refs or, with no names, all the refs in the namespace."""
    unwanted = [r for r, name in refs(repository, space).items() if names is None or name in names]
    if unwanted:
        orders = "".join(f"delete {ref}\n" for ref in unwanted)
        repository.git.run("update-ref", "--stdin", stdin=os.fsencode(orders))


def release_nested(nested: list[Nested], trees: Collection[str]) -> None:
    for each in nested:
        release(each.repository, SUBMODULES, trees)
        release_nested(each.nested, trees)
