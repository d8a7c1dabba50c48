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
