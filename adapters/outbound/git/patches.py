"""The patch between two trees, with the changes inside their submodules."""

import os
from contextlib import suppress

from waypost.adapters.outbound.git.merging import differences
from waypost.adapters.outbound.git.program import Git
from waypost.adapters.outbound.git.repository import Repository, locate
from waypost.adapters.outbound.git.working_tree import GITLINK, nested_checkout
from waypost.application.evidence.ports import RepositoryError


def patch(repository: Repository, old: str, new: str, prefix: str = "") -> bytes:
    """`--submodule=diff` is not used, since it starts `git diff`, which obeys `diff.external`."""
    output = Git(repository.root, ("diff.suppressBlankEmpty=false",)).run(
        "diff-tree", "-r", "--patch", "--find-renames", "--ignore-submodules=none", "--no-color",
        f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}", old, new, "--",
    )  # fmt: skip
    changed = differences(repository, old, new) if b"\n+Subproject commit " in output else {}
    for path, each in changed.items():
        if each.new_mode == GITLINK and (place := nested_checkout(repository, path)):
            with suppress(RepositoryError):  # without its commits, only their ids can be shown
                inner = locate(place)
                before = each.old_id.decode() if each.old_mode == GITLINK else _empty_tree(inner)
                output += patch(
                    inner, before, each.new_id.decode(), f"{prefix}{os.fsdecode(path)}/"
                )
    return output


def _empty_tree(repository: Repository) -> str:
    return repository.git.line("hash-object", "-t", "tree", "--stdin")
