"""Responses and custom actions, which several kinds of step lead to."""

from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.rasa.parts import Parts
from waypost.adapters.outbound.formats.rasa.row import Label, Row
from waypost.domain.dialogue import steps


def respond(
    kind: type[steps.Say | steps.Collect],
    key: str,
    response: str,
    name: str,
    place: Place,
    parts: Parts,
    row: Row,
    then: Label,
    **keys: Any,
) -> None:
    """Add a step for each text of the response, under `key`, and the branches that choose one."""
    *conditional, (_, plain) = parts.texts(response, place)
    labels = [Label() for _ in conditional]
    for (test, _), label in zip(conditional, labels, strict=True):
        assert test
        row.branch(f"{name}-which", test, label)
    row.add(kind, name, then, **{key: parts.size.counted(plain)}, **keys)
    for (_, text), label in zip(conditional, labels, strict=True):
        row.mark(label)
        row.add(kind, name, then, **{key: parts.size.counted(text)}, **keys)


def act(action: str, name: str, parts: Parts, row: Row, then: Label | None = None) -> None:
    """Add a custom action. It receives every filled slot, and its result may fill any slot."""
    outputs = parts.size.counted({slot: (slot,) for slot in parts.slots})
    row.add(steps.Act, name, then, action=action, inputs=None, outputs=outputs, is_partial=True)
