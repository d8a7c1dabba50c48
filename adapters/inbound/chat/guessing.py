"""Turning a typed line into commands. If it has several readings, the user has to choose."""

import re
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process, utils

from waypost.adapters.inbound.chat.matching import Match, rank
from waypost.application.dialogues.reply import TurnReply
from waypost.domain.dialogue.filling import spoken
from waypost.domain.dialogue.script import Flow, Script

SURE, LIKELY, POSSIBLE, MARGIN = 92, 78, 55, 5
YES = {"yes", "y", "yeah", "yep", "ok", "okay", "sure", "yes please", "go ahead", "confirm"}
NO = {"no", "n", "nope", "no thanks"}
WORDS = {
    "cancel": "cancel",
    "never mind": "cancel",
    "restart": "restart",
    "start over": "restart",
    "help": "help",
}
SLASHED = {
    "/cancel": "cancel_flow",
    "/restart": "restart",
    "/help": "help",
    "/why": "clarify",
    "/skip": "skip_slot",
    "/retry": "retry_action",
    "/human": "handoff",
}
_CHANGE = re.compile(
    r"(?:no,? |actually,? )*(?:change|correct|set) (?:the |my )?(.{1,80}?)(?: to (.+))?", re.I
)


class Reading(NamedTuple):
    label: str
    command: dict[str, Any]


def readings(line: str, reply: TurnReply, script: Script) -> list[Reading]:
    """Return a line's possible readings, best first. One means certain, and none not understood."""
    plain = " ".join(utils.default_process(line).split())
    if line.startswith("/"):
        return [Reading(line, {"type": SLASHED[line]})] if line in SLASHED else []
    matches = [match for match in rank(script, line) if match.flow.name != reply.flow]
    if plain in WORDS and not (matches and matches[0].score == 100):
        return [Reading(line, {"type": WORDS[plain]})]
    flow, waiting = script.flows.get(reply.flow or ""), reply.waiting_for
    if flow and (change := _change(line, flow)):
        return [change]
    awaited = waiting.name if waiting and waiting.kind == "slot" else None
    if flow and waiting and plain in YES | NO and awaited in (None, *flow.yes_or_no):
        return [Reading(line, {"type": "affirm" if plain in YES else "deny"})]
    if awaited is None:
        return _flows(matches)
    answer = Reading(f"It is my {spoken(awaited)}", {"type": f"provide_{awaited}", "value": line})
    offered = plain in utils.default_process("".join(reply.messages[-1:])).split()
    if offered or not matches or matches[0].score < LIKELY:
        return [answer]
    # A single word is often an answer (a name, a category), so it never surely changes the subject.
    if matches[0].score >= SURE and " " in plain:
        return _flows(matches)
    return [answer, _start(matches[0])]


def _flows(matches: list[Match]) -> list[Reading]:
    close = [match for match in matches[:3] if match.score >= POSSIBLE]
    if not close:
        return []
    ahead = len(close) == 1 or close[0].score - close[1].score >= MARGIN
    if close[0].score >= LIKELY and ahead:
        return [_start(close[0])]
    return [*map(_start, close), Reading("Something else", {"type": "help"})]


def _start(match: Match) -> Reading:
    flow = match.flow
    command = {"type": "start_flow", "flow_name": flow.name, "slots": match.slots}
    return Reading(flow.description or spoken(flow.name), command)


def _change(line: str, flow: Flow) -> Reading | None:
    found = _CHANGE.fullmatch(line)
    names = {slot: spoken(slot) for slot in flow.slots}
    if not found:
        return None
    best = process.extract(
        found[1], names, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=2
    )
    if not best or best[0][1] < LIKELY or (len(best) > 1 and best[0][1] == best[1][1]):
        return None
    slot = best[0][2]
    if found[2] is None:
        return Reading(line, {"type": "clear_slot", "slot": slot})
    return Reading(line, {"type": "correct_slot", "slot": slot, "new_value": found[2]})
