"""The commands of a routine's run. Anything observed outside is passed in as a field."""

from waypost.domain.core.run import Command, Finish
from waypost.domain.routine.events import Choice
from waypost.domain.routine.protocol import Reply


class Begin(Command, frozen=True, tag="begin"):
    max_loops: int
    start_step: str = ""


class TakeOver(Command, frozen=True, tag="take_over"):
    pass


class Driven(Command, frozen=True, kw_only=True):
    """A command from the process that drives the run. `turn` counts the takeovers that it knows
    of."""

    turn: int = 0


class Send(Driven, frozen=True, tag="send"):
    """`held_before`: the step's condition is true already, so it can prove nothing later."""

    held_before: bool = False


class RecordReply(Driven, frozen=True, tag="record_reply"):
    """`called_off`: the run was cancelled before the command was taken, so no step failed."""

    reply: Reply
    waited_ms: float
    called_off: bool = False


class RecordLook(Driven, frozen=True, tag="record_look"):
    """`held` is the condition that was true. `blind` says why the state could not be read."""

    held: str = ""
    blind: str = ""
    waited_ms: float = 0


class SettleDoubt(Driven, frozen=True, tag="settle_doubt"):
    """`held` is None if the step's condition could not tell."""

    held: bool | None = None
    choice: Choice | None = None


class Pause(Driven, frozen=True, tag="pause"):
    reason: str


class SendByHand(Command, frozen=True, tag="send_by_hand"):
    line: str
    condition: str = ""


class RecordByHand(Command, frozen=True, tag="record_by_hand"):
    number: int
    reply: Reply
    waited_ms: float
    condition_met: bool | None = None


class Save(Command, frozen=True, tag="save"):
    name: str
    description: str
    last: int


RoutineCommand = (
    Begin
    | TakeOver
    | Send
    | RecordReply
    | RecordLook
    | SettleDoubt
    | Pause
    | SendByHand
    | RecordByHand
    | Save
    | Finish
)
