"""Which version of the code a fact is about. Both values are stored in events."""

from msgspec import Struct


class CodeVersion(Struct, frozen=True, omit_defaults=True, tag="git"):
    """The files of a git repository as they were at one moment."""

    tree: str
    """Git's id of the whole repository's files, without ignored ones and waypost's own."""

    commit: str | None
    """None before the first commit."""

    branch: str | None
    """None on a detached head."""

    folder: str
    """The work folder, as an absolute path."""


class Untied(Struct, frozen=True, omit_defaults=True, tag="untied"):
    """No version of the code could be taken. `reason` is a sentence that says why."""

    reason: str


Code = CodeVersion | Untied


class CodeWanted(Exception):
    """The rules cannot decide a command unless it comes with the code as it is now."""

    def __init__(self, worktree: str = "") -> None:
        self.worktree = worktree
        """The folder of an isolated step, if it is not the work folder's code that is wanted."""


def tree_of(code: Code | None) -> str | None:
    return code.tree if isinstance(code, CodeVersion) else None


def has_changed(then: Code | None, now: Code | None) -> bool:
    """Where either is untied, no change is known."""
    old, new = tree_of(then), tree_of(now)
    return bool(old and new and old != new)


def in_words(code: Code) -> str:
    if isinstance(code, Untied):
        return "Nothing is tied to a version of the code."
    return f"tree {code.tree[:12]}, on {code.branch or 'a detached head'}"
