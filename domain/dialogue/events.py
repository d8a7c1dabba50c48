"""The events that only a conversation has. Any field that could be personal is `Sealed`."""

from typing import Literal

from msgspec import Struct

from waypost.domain.core.events import Event

Source = Literal["user", "action", "confirmation", "flow"]
Ending = Literal["completed", "linked", "cancelled", "denied", "closed", "restarted", "stopped"]


class Sealed(Struct, frozen=True):
    """A value that is encrypted with the conversation's key."""

    sealed: bytes

    def __repr__(self) -> str:
        return "<sealed>"


class ConversationOpened(Event, frozen=True):
    """A conversation started, under the id that the caller chose."""

    conversation_id: Sealed


class TurnTaken(Event, frozen=True):
    """The caller sent commands of these types."""

    commands: tuple[str, ...]


class FlowStarted(Event, frozen=True):
    """A flow went on top of the stack. If it was `called`, the flow below waits for it."""

    flow: str
    called: bool = False
    queued: bool = False


class FlowQueued(Event, frozen=True):
    """A flow was requested in the same turn as a yes or a result. It starts after that takes
    effect."""

    flow: str
    slots: Sealed


class FlowResumed(Event, frozen=True):
    """A paused flow was asked for by name, and went back on top of the stack."""

    flow: str


class FlowEnded(Event, frozen=True):
    """The top flow left the stack, and its slots were discarded."""

    flow: str
    how: Ending


class Jumped(Event, frozen=True):
    """The flow went to a step other than the next."""

    to: str


class SlotFilled(Event, frozen=True):
    """A slot of the top flow got a value."""

    slot: str
    value: Sealed
    source: Source


class SlotRejected(Event, frozen=True):
    """A value was refused by a validator or, if none is named, because of its type."""

    slot: str
    value: Sealed
    validator: str = ""


class SlotsCleared(Event, frozen=True):
    """Slots of the top flow were emptied."""

    slots: tuple[str, ...]


class FlowRewound(Event, frozen=True):
    """A correction took the flow back to a step, undoing later outputs and confirmations."""

    slot: str
    step: str


class CorrectionTooLate(Event, frozen=True):
    """A correction was refused, because a confirmed action has already used the slot."""

    slot: str
    action: str


class ConfirmationAnswered(Event, frozen=True):
    """The user said yes or no to a confirmation that had been shown."""

    step: str
    affirmed: bool


class ActionRequested(Event, frozen=True):
    """An action is about to be run. A retry has the same number, and so the same key."""

    action: str
    number: int
    inputs: Sealed
    by: Literal["handler", "caller"]


class ActionAnswered(Event, frozen=True):
    """An action returned."""

    number: int
    outputs: Sealed


class ActionFailed(Event, frozen=True):
    """An action raised an error, or the caller reported one."""

    number: int
    error: Sealed


class MessageSent(Event, frozen=True):
    """A message was sent to the user."""

    text: Sealed
    question: bool = False


class CallerWarned(Event, frozen=True):
    """The caller was warned. The text may contain names from the definition, but never a value."""

    warning: str


class HandedOff(Event, frozen=True):
    """The user asked for a person."""

    reason: Sealed


class LimitReached(Event, frozen=True):
    """A turn exceeded a limit, so its flow was stopped."""

    limit: str
    value: int
    flow: str
