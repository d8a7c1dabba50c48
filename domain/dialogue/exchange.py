"""The working state while one command is decided: its events so far, and the resulting state."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from waypost.domain.core.events import Event
from waypost.domain.core.limits import Limits
from waypost.domain.dialogue.events import CallerWarned, MessageSent, Sealed, SlotFilled, Source
from waypost.domain.dialogue.frame import Frame
from waypost.domain.dialogue.state import Dialogue, evolve
from waypost.domain.dialogue.values import pieces


class Vault(Protocol):
    """Encrypts with a conversation's key. Equal values with the same label give equal bytes."""

    def seal(self, value: object, label: str) -> Sealed: ...

    def open(self, sealed: Sealed) -> Any: ...


class Ruling(NamedTuple):
    """A validator's answer, with what to tell the user and what to tell the caller."""

    accepted: bool
    complaint: str = ""
    warning: str = ""


class Outside(NamedTuple):
    """What `decide` needs that is not in the log."""

    vault: Vault
    validate: Callable[[int, str, Any], Ruling]
    """Takes the number of the turn, a validator's name and a value."""

    has_handler: Callable[[int, str], bool]
    """Takes the number of the turn and an action's name."""

    limits: Limits


class Runaway(Exception):
    """A flow exceeded a limit. The argument is the limit's name."""


class Exchange:
    def __init__(self, run: Dialogue, outside: Outside) -> None:
        self.run = run
        self.outside = outside
        self.vault = outside.vault
        self.events: list[Event] = []
        self._room = outside.limits.call_bytes

    @property
    def top(self) -> Frame:
        return self.run.stack[-1]

    def emit(self, *events: Event) -> None:
        for event in events:
            self.events.append(event)
            self.run = evolve(self.run, event)

    def say(self, text: str, question: bool = False) -> None:
        if text or question:
            self.emit(MessageSent(self.vault.seal(text, "message"), question))

    def warn(self, warning: str) -> None:
        if warning and warning not in self.run.warnings:
            self.emit(CallerWarned(warning))

    def value(self, slot: str) -> Any:
        filled = self.top.slots.get(slot)
        return self.vault.open(filled.value) if filled else None

    def fill(self, slot: str, value: object, source: Source) -> None:
        self.emit(SlotFilled(slot, self.vault.seal(value, slot), source))

    def render(self, template: str) -> str:
        parts = pieces(template, self.top.flow.known, self.value)
        return "".join(map(self.counted, parts))

    def counted(self, text: str) -> str:
        """Count text against the size limit as it is built, since a loop can double it on every
        pass."""
        self._room -= len(text)
        if self._room < 0:
            raise Runaway("call_bytes")
        return text
