"""A conversation's `decide`: it turns a command into events."""

from collections.abc import Sequence

from waypost.domain.core.errors import LimitExceeded, Refused
from waypost.domain.core.events import Event, RunErased
from waypost.domain.core.run import Finish, finish
from waypost.domain.dialogue import actions
from waypost.domain.dialogue.advancing import advance
from waypost.domain.dialogue.commands import Erase, RecordResult, Turn
from waypost.domain.dialogue.events import ActionAnswered, ActionFailed, ConversationOpened
from waypost.domain.dialogue.exchange import Exchange, Outside
from waypost.domain.dialogue.intents import understand
from waypost.domain.dialogue.scope import Invalid
from waypost.domain.dialogue.state import Dialogue
from waypost.domain.dialogue.turns import take_turn


def decide(
    run: Dialogue, command: Turn | RecordResult | Erase | Finish, outside: Outside | None = None
) -> Sequence[Event]:
    """Return a command's events. All but `Finish` and `Erase` need the key, from `outside`."""
    if isinstance(command, Finish):
        return finish(run, command)
    if isinstance(command, Erase):
        return [] if run.erased else [RunErased()]
    if run.erased or outside is None:
        raise unreadable()
    talk = Exchange(run, outside)
    if isinstance(command, Turn):
        _turn(talk, command)
    else:
        _record(talk, command)
    return talk.events


def unreadable() -> Refused:
    return Refused(
        "Conversation erased",
        "This conversation was erased, or its key is not in this store. Use a new conversation_id.",
    )


def _turn(talk: Exchange, turn: Turn) -> None:
    run, commands = talk.run, talk.vault.open(turn.commands)
    if run.finished:
        raise Refused("Run finished", "This conversation has ended. Use a new conversation_id.")
    if len(commands) > (most := talk.outside.limits.automatic_steps):
        raise LimitExceeded("automatic_steps", most, "The number of commands")
    if run.conversation_id is None:
        talk.emit(ConversationOpened(turn.conversation_id))
    try:
        take_turn(talk, understand(run, commands))
    except Invalid as invalid:
        raise invalid.refusal(run) from None


def _record(talk: Exchange, command: RecordResult) -> None:
    top, result = talk.run.top, talk.vault.open(command.result)
    if talk.run.finished or not (top and top.request and top.request.number == command.number):
        # Another process advanced the run while the handler ran. Record its result anyway.
        talk.emit(
            (ActionFailed if command.failed else ActionAnswered)(command.number, command.result)
        )
        talk.warn("The conversation moved on while an action ran. Its result is only in the log.")
        return
    if command.failed:
        actions.fail(talk, result, "observed")
    else:
        actions.succeed(talk, result, "observed")
    advance(talk)
