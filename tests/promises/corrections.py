"""Replies that differ from a release's on purpose, because they were wrong or were reworded."""

from typing import NamedTuple


class Correction(NamedTuple):
    """The scenario's earlier calls are still compared, this one must differ, and no more are made.

    `part` is "calls" for the replay on a new store, and "resumed" for the frozen store.
    A failure prints the scenario and the number of the call.
    """

    release: str
    part: str
    scenario: str
    call: int
    reason: str


CORRECTIONS = [
    # Correction("0.1.0", "calls", "playbook-012", 7, "A skipped gate was counted as followed."),
]
