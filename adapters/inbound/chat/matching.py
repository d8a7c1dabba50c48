"""Which flow a line asks for, judged by the flows' trigger examples."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz, utils

from waypost.domain.dialogue.filling import spoken
from waypost.domain.dialogue.script import Flow, Script
from waypost.domain.dialogue.values import PLACEHOLDER, convert

MAX_CHARACTERS = 300
_FILLER = frozenset(
    "a an the i d m s ll me my we our you to of for is it do can could would like want need "  # noqa: SIM905
    "please some".split()
)


class Match(NamedTuple):
    score: float
    flow: Flow
    slots: dict[str, str]


def rank(script: Script, line: str) -> list[Match]:
    """Every flow with its score out of 100, best first."""
    line = line[:MAX_CHARACTERS]
    return sorted((_match(flow, line) for flow in script.flows.values()), key=lambda m: -m.score)


def _match(flow: Flow, line: str) -> Match:
    scores = [_likeness(line, text) for text in (spoken(flow.name), flow.description)]
    scores += [_likeness(line, PLACEHOLDER.sub("", example)) for example in flow.examples]
    found = [_captured(flow, example, line) for example in flow.examples]
    slots = max(found, key=len, default={})
    # A line that only fits a template ranks below one that another flow lists word for word.
    return Match(max(*scores, 95 if slots else 0), flow, slots)


def _likeness(line: str, example: str) -> float:
    """The mean of two scores: one forgives extra words, and the other does not."""
    first, second = _gist(line), _gist(example)
    if not first or not second:
        return 0
    return (fuzz.token_set_ratio(first, second) + fuzz.token_sort_ratio(first, second)) / 2


def _gist(text: str) -> str:
    words = utils.default_process(text).split()
    return " ".join([word for word in words if word not in _FILLER] or words)


def _captured(flow: Flow, example: str, line: str) -> dict[str, str]:
    """The values that a line has at an example's placeholders, if they have the right types."""
    parts = PLACEHOLDER.split(example.strip().rstrip(".!?"))
    texts, names = parts[::3], parts[2::3]
    if not names or not all(name in flow.slots for name in names) or not "".join(texts).strip():
        return {}
    # Atomic groups, so that an example with many placeholders cannot make matching slow.
    middle = "".join(f"(?>(.+?){re.escape(text)})" for text in texts[1:-1])
    pattern = f"{re.escape(texts[0])}{middle}(.+){re.escape(texts[-1])}"
    found = re.fullmatch(pattern, line.rstrip(".!?"), re.IGNORECASE)
    slots = dict(zip(names, found.groups(), strict=True)) if found else {}
    typed = all(convert(value, flow.slots[name].type) is not None for name, value in slots.items())
    return slots if typed else {}
