"""Comparing a reply with the released one. It may have more keys, and must keep each value."""

import json
import re
import traceback
from typing import NamedTuple

from tests.promises.corrections import ADDED_SENTENCES
from tests.promises.recordings.data_keys import data_levels

ABSENT = "<absent>"
_ADDED = re.compile("|".join(f"{each} | {each}$" for each in ADDED_SENTENCES))


class Divergence(NamedTuple):
    call: int
    description: str


def first_divergence(player, calls):
    """Make the calls, counted from 1, until one is answered differently."""
    for number, recorded in enumerate(calls, 1):
        name, arguments, released = recorded["call"], recorded["arguments"], recorded["reply"]
        try:
            reply = without_additions(player.call(name, arguments), released)
            found = list(differences(released, player.normalise(reply)))
        except Exception:  # noqa: BLE001 - a crash in one scenario must not hide the others
            found = [traceback.format_exc()]
        if found:
            return Divergence(number, "\n    ".join([f"{name} {json.dumps(arguments)}", *found]))
    return None


def without_additions(reply, released, levels=0):
    """Drop the keys that the release did not have. One more step or slot is no such addition."""
    if isinstance(reply, dict) and isinstance(released, dict):
        kept = {
            key: without_additions(reply[key], old, data_levels(key, levels, old))
            for key, old in released.items()
            if key in reply
        }
        return reply | kept if levels else kept
    if isinstance(reply, list) and isinstance(released, list):
        pairs = zip(reply, released, strict=False)
        return [without_additions(new, old, levels) for new, old in pairs] + reply[len(released) :]
    if isinstance(reply, str) and reply != released:
        return _ADDED.sub("", reply)
    return reply


def differences(released, reply, path="reply"):
    if isinstance(released, dict) and isinstance(reply, dict):
        for key in released | reply:
            old, new = released.get(key, ABSENT), reply.get(key, ABSENT)
            yield from differences(old, new, f"{path}.{key}")
    elif isinstance(released, list) and isinstance(reply, list) and len(released) == len(reply):
        for n, (old, new) in enumerate(zip(released, reply, strict=True)):
            yield from differences(old, new, f"{path}[{n}]")
    elif released != reply or isinstance(released, bool) != isinstance(reply, bool):
        yield f"{path}: was {released!r:.400}, is {reply!r:.400}"


def complaints(divergences, corrections):
    """Divergences that no correction lists, and corrections that no divergence needs.

    Both are by scenario. A scenario that did not diverge has None.
    """
    for name in divergences | corrections:
        found, listed = divergences.get(name), corrections.get(name)
        if found and not (listed and listed.call == found.call):
            yield f"{name}, call {found.call}: {found.description}"
        if listed and not (found and found.call <= listed.call):
            yield f"{name}, call {listed.call}: its correction is no longer needed. Remove it."
