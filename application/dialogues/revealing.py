"""Decrypting a conversation's events, for exports and for replay against an edited definition."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict

from waypost.application.dialogues.vault import KeyVault
from waypost.application.runs.update import Decide
from waypost.domain import registry
from waypost.domain.core.events import Event
from waypost.domain.core.limits import Limits
from waypost.domain.dialogue.events import ActionRequested, Sealed, SlotRejected, TurnTaken
from waypost.domain.dialogue.exchange import Outside, Ruling


def reveal(event: Event, key: bytes | None) -> dict[str, Any]:
    """Return an event's data with its sealed values decrypted. Without a key, they are null."""
    data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(event))
    for name, value in asdict(event).items():
        if isinstance(value, Sealed):
            data[name] = KeyVault(key).open(value) if key else None
    return data


def redecide(key: bytes, recorded: Iterable[Event] = (), limits: Limits | None = None) -> Decide:
    """Decide a conversation's stored commands again, running no handler and no validator.

    `recorded` is the conversation's events. A validator refuses what they show it refusing in the
    same turn, and accepts everything else. Handlers' results are among the stored commands.
    """
    vault, turn = KeyVault(key), 0
    refused: dict[tuple[int, str], list[Any]] = {}
    handled: dict[tuple[int, str], bool] = {}
    for event in recorded:
        turn += isinstance(event, TurnTaken)
        if isinstance(event, SlotRejected) and event.validator:
            refused.setdefault((turn, event.validator), []).append(vault.open(event.value))
        elif isinstance(event, ActionRequested):
            handled[turn, event.action] = event.by == "handler"

    def as_recorded(turn: int, validator: str, value: Any) -> Ruling:
        return Ruling(value not in refused.get((turn, validator), ()))

    def had_handler(turn: int, action: str) -> bool:
        return handled.get((turn, action), False)

    outside = Outside(vault, as_recorded, had_handler, limits or Limits())
    return partial(registry.decide, outside=outside)
