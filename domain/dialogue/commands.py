"""The commands of a conversation. They are stored, so their contents are encrypted."""

from waypost.domain.core.run import Command
from waypost.domain.dialogue.events import Sealed


class Turn(Command, frozen=True, tag="turn"):
    """What the user meant, as the list of commands that the caller sent."""

    conversation_id: Sealed
    commands: Sealed


class RecordResult(Command, frozen=True, tag="record_result"):
    """What a handler returned or, if it `failed`, the error that it raised."""

    number: int
    result: Sealed
    failed: bool = False


class Erase(Command, frozen=True, tag="erase"):
    """Record that the conversation's key is being destroyed."""
