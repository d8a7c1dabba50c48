"""The types that record which version of the code an event is about. Both are stored in events."""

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
    """The version of the code could not be determined. `reason` is a sentence that says why."""

    reason: str


Code = CodeVersion | Untied


class CodeWanted(Exception):
    """Raised when the rules need the current version of the code to decide a command."""

    def __init__(self, worktree: str = "") -> None:
        self.worktree = worktree
        """The worktree of an isolated step, if its code is wanted rather than the work folder's."""


def tree_of(code: Code | None) -> str | None:
    return code.tree if isinstance(code, CodeVersion) else None


def has_changed(then: Code | None, now: Code | None) -> bool:
    """Whether the two trees differ. False if either is unknown."""
    old, new = tree_of(then), tree_of(now)
    return bool(old and new and old != new)


def in_words(code: Code) -> str:
    if isinstance(code, Untied):
        return "Nothing is tied to a version of the code."
    return f"tree {code.tree[:12]}, on {code.branch or 'a detached head'}"
