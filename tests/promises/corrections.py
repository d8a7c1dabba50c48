"""Replies that differ from a release's on purpose, because they were wrong or were reworded."""

import json
import re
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


ADDED_SENTENCES = [
    # A check that kept failing with no route was handed out without end.
    r"'[^']+' has now failed \d+ times\. Stop, tell the person what you tried, and ask them how to "
    r"go on\.",
]
"""What a message may say beside its released words."""

_CHECK_DODGED = "Under enforce, `strict` skipped a required step that has a check."
_REQUEST_FORGOTTEN = "A request that changed nothing left no event, so its repeat was decided anew."
_SKIP_FOLLOWED = "A step that was handed out and then skipped counted as followed, and as ignored."

CORRECTIONS = [
    Correction("0.1.0", "resumed", "playbook-042", 1, _SKIP_FOLLOWED),
    Correction("0.1.0", "calls", "bot-001", 29, _REQUEST_FORGOTTEN),
    *(Correction("0.1.0", "calls", f"check-00{n}", 7, _REQUEST_FORGOTTEN) for n in (0, 1, 5, 6, 8)),
    Correction("0.1.0", "calls", "playbook-004", 1, _CHECK_DODGED),
    Correction("0.1.0", "calls", "playbook-070", 1, _CHECK_DODGED),
]

_BOTS_FAILURE = re.compile(r"\A('[^']+' failed)\. (.+)(?= The current action is )", re.DOTALL)


def reworded(reply):
    """A released reply in today's words, for a change that would cut many scenarios short."""
    if not (isinstance(reply, dict) and reply.get("status") == "failed" and "next_action" in reply):
        return reply
    quoted = _BOTS_FAILURE.sub(lambda m: f"{m[1]}: {json.dumps(m[2])}.", reply["message"])
    return reply | {"message": quoted}
