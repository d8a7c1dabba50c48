"""Committing a worktree's files, exactly as they were checked."""

import os

from waypost.adapters.outbound.git.program import Git, shown
from waypost.adapters.outbound.git.repository import NOBODY, Repository
from waypost.adapters.outbound.git.working_tree import working_tree
from waypost.domain.core.errors import Refused


def commit_files(worktree: Repository, store: str | None, message: str) -> str:
    """Commit the files and return the new head. Hooks do not run, since one could change them."""
    git, head = worktree.git, worktree.head()
    if git.run("ls-files", "--unmerged"):
        raise _refusal(worktree, "it has conflicts. Resolve them and `git add` the files")
    files = working_tree(worktree, store, to_commit=True)
    if dirty := [shown(each.path) for each in files.nested if each.stand_in]:
        raise _refusal(worktree, f"the repository {dirty[0]} in it has changes. Commit them there")
    merged = git.find("rev-parse", "-q", "--verify", "MERGE_HEAD")
    if not head or merged or files.tree != git.line("rev-parse", f"{head}^{{tree}}"):
        parents = [part for commit in (head, merged) if commit for part in ("-p", commit)]
        text = f"{message.strip()}\n".replace("\0", "").encode(errors="replace")
        new = _as_author(git).line("commit-tree", *parents, files.tree, stdin=text)
        git.run("update-ref", "-m", "commit (waypost)", "HEAD", new, head or "")
        head = new
    git.run("reset", "-q")
    return head


def _as_author(git: Git) -> Git:
    """Return a `Git` with a fallback author, since a machine in CI often has none set."""
    env: dict[str, str] = {}
    for role in ("GIT_AUTHOR", "GIT_COMMITTER"):
        if git.attempt("var", f"{role}_IDENT", codes=(0, 128))[0]:
            env |= {n: os.environ.get(n) or NOBODY[n] for n in NOBODY if n.startswith(role)}
    return Git(git.folder, ("i18n.commitEncoding=UTF-8",), env)


def _refusal(worktree: Repository, why: str) -> Refused:
    return Refused("Not committed", f"The work in {shown(worktree.root)} is not committed: {why}.")
