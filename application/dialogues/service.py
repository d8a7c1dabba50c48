"""Dialogues: taking a turn in a conversation, with the user's handlers run along the way."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import msgspec

from waypost.application.caller import Caller
from waypost.application.dialogues import erasing
from waypost.application.dialogues.handlers import Function, HandlerFailed, Handlers
from waypost.application.dialogues.naming import run_of
from waypost.application.dialogues.reply import TurnReply, idempotency_key, reply_to, standing
from waypost.application.dialogues.taking_turns import floor
from waypost.application.dialogues.vault import KeyVault, new_key
from waypost.application.runs.replies import NextCall, Resumption
from waypost.application.runs.update import Decide, InCallersThread, RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core.errors import InvalidInput, LimitExceeded, NotFound
from waypost.domain.core.run import Finish
from waypost.domain.dialogue.commands import RecordResult, Turn
from waypost.domain.dialogue.decide import unreadable
from waypost.domain.dialogue.events import ActionRequested, TurnTaken
from waypost.domain.dialogue.exchange import Outside
from waypost.domain.dialogue.scope import listed
from waypost.domain.dialogue.script import Script
from waypost.domain.dialogue.state import Dialogue

F = TypeVar("F", bound=Function)
_WHAT = {
    "automatic_steps": "the number of steps in one turn",
    "call_bytes": "the text that it built",
    "nesting": "the depth of its calls",
}


class Dialogues:
    """The use cases for dialogues. Keys are never cached, so erasing leaves no copy in a server."""

    def __init__(self, workspace: Workspace, caller: Caller, handlers: Handlers) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._handlers = handlers

    def action(self, name: str) -> Callable[[F], F]:
        """A decorator that registers the handler of an action."""
        return partial(_register, self._handlers.actions, name)

    def validator(self, name: str) -> Callable[[F], F]:
        """A decorator that registers a validator."""
        return partial(_register, self._handlers.validators, name)

    def turn(
        self,
        conversation_id: str,
        commands: Sequence[Mapping[str, Any]] = (),
        dialogue: str | None = None,
        request_id: str | None = None,
    ) -> TurnReply:
        """Apply the user's commands. With none, report the current state and write nothing."""
        run_id = self._run_id(conversation_id)
        script = self._script(run_id, dialogue)
        with floor(run_id):
            if not commands:
                return self._look(run_id, script)
            vault = self._vault(run_id)
            turn = Turn(vault.seal(conversation_id, "id"), vault.seal(_plain(commands), "commands"))
            if len(turn.commands.sealed) > (most := self._workspace.limits.call_bytes) + 100:
                raise LimitExceeded("call_bytes", most, "The turn's size")
            deciding = self._deciding(vault)
            update = self._runs.start(
                script,
                turn,
                self._caller,
                mode=self._workspace.mode_for(script),
                run_id=run_id,
                request_id=request_id,
                decide=deciding,
            )
            run = (
                self._end_of_turn(update) if update.repeated else self._act(update, vault, deciding)
            )
        reply = reply_to(run_id, run, vault)
        if stop := run.stopped:
            what = f"The flow '{stop.flow}' was stopped: {_WHAT[stop.limit]}"
            refusal = LimitExceeded(stop.limit, stop.value, what)
            refusal.details["messages"] = reply.messages
            raise refusal
        return reply

    def script(self, conversation_id: str, dialogue: str | None = None) -> Script:
        """The definition that a conversation is pinned to, or that it would start with."""
        return self._script(self._run_id(conversation_id), dialogue)

    def erase(self, conversation: str) -> erasing.Erased:
        """Destroy a conversation's key. It is named by its conversation id or its run id."""
        return erasing.erase(self._workspace, self._caller, conversation)

    def resume(self, update: RunUpdate[Dialogue]) -> Resumption:
        run, key = update.run, self._workspace.keys.get(update.run_id)
        if run.erased or not key or not run.conversation_id:
            arguments = {"run_id": update.run_id, "outcome": "abandoned"}
            return Resumption(NextCall("finish_run", arguments, "now"), details={"erased": True})
        if self._caller.read_only:
            return Resumption(None, details={"flow": run.top.flow.name if run.top else None})
        vault = KeyVault(key)
        reply = standing(update.run_id, run, vault)
        name = vault.open(run.conversation_id)
        # for this caller, that id names a different conversation
        if self._run_id(name) != update.run_id:
            name = update.run_id
        turn: dict[str, Any] = {"conversation_id": name, "commands": []}
        details = {"flow": reply.flow, "waiting_for": reply.waiting_for, "message": reply.next}
        next_call = NextCall(
            "dialogue_turn", turn, "now, or with the user's next words as commands"
        )
        return Resumption(next_call, "\n".join(reply.messages), details)

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Dialogue]:
        return self._runs.execute(run_id, command, self._caller, request_id)

    def _run_id(self, conversation_id: str) -> str:
        return run_of(self._workspace, self._caller, conversation_id)

    def _script(self, run_id: str, dialogue: str | None) -> Script:
        if self._runs.exists(run_id):
            pinned = self._runs.definition_of(run_id)
            if not isinstance(pinned, Script) or dialogue not in (None, "", pinned.name):
                raise InvalidInput(
                    "Wrong dialogue",
                    f"This conversation is of '{pinned.name}'. Use another conversation_id.",
                )
            return pinned
        if dialogue:
            return self._workspace.definition(dialogue, "dialogue", Script)
        return _only_script(self._workspace)

    def _look(self, run_id: str, script: Script) -> TurnReply:
        if not self._runs.exists(run_id):
            unborn = Dialogue(definition=script, mode=self._workspace.mode_for(script))
            return standing(run_id, unborn, KeyVault(new_key()))
        run, key = self._runs.current(run_id).run, self._workspace.keys.get(run_id)
        return standing(run_id, run, KeyVault(key) if key else None)

    def _vault(self, run_id: str) -> KeyVault:
        keys = self._workspace.keys
        if not self._runs.exists(run_id):
            return KeyVault(new_key() if self._caller.read_only else keys.add(run_id, new_key()))
        if key := keys.get(run_id):
            return KeyVault(key)
        raise unreadable()

    def _deciding(self, vault: KeyVault) -> Decide:
        @cache  # cached, because a conflict with another process decides the turn again
        def judged(name: str, value: bytes) -> Any:
            return self._handlers.validate(name, msgspec.json.decode(value))

        outside = Outside(
            vault,
            lambda _, name, value: judged(name, msgspec.json.encode(value)),
            lambda _, action: action in self._handlers.actions,
            self._workspace.limits,
        )
        return InCallersThread(partial(registry.decide, outside=outside))

    def _act(self, update: RunUpdate[Dialogue], vault: KeyVault, deciding: Decide) -> Dialogue:
        """Run the handlers of the actions that this call requested, and no others."""
        while isinstance(asked := update.events[-1], ActionRequested) and asked.by == "handler":
            key = idempotency_key(update.run_id, asked.number)
            try:
                outputs = self._handlers.run(asked.action, vault.open(asked.inputs), key)
                result = RecordResult(asked.number, vault.seal(outputs, "outputs"))
                if len(result.result.sealed) > (most := self._workspace.limits.call_bytes):
                    what = "The handler ran, but the size of its result"
                    raise HandlerFailed(LimitExceeded("call_bytes", most, what).message)
            except HandlerFailed as failure:
                result = RecordResult(asked.number, vault.seal(str(failure), "error"), failed=True)
            update = self._runs.execute(update.run_id, result, self._caller, decide=deciding)
        return update.run

    def _end_of_turn(self, update: RunUpdate[Dialogue]) -> Dialogue:
        """Return the state at the end of a repeated request's turn, including handlers' results."""
        if not (update.run.top and update.run.top.in_doubt):
            return update.run
        aggregate, records = self._runs.history(update.run_id)
        later = (r.version for r in records[update.version :] if isinstance(r.event, TurnTaken))
        if following := next(later, None):
            aggregate = self._runs.at(update.run_id, following - 1)
        run: Dialogue = aggregate.state
        return run


def _register(functions: dict[str, Function], name: str, function: F) -> F:
    functions[name] = function
    return function


def _plain(commands: Sequence[Mapping[str, Any]]) -> Any:
    """Sort each command's keys, so that a repeated request encrypts to the same bytes."""
    if isinstance(commands, str | Mapping):
        raise InvalidInput("Invalid arguments", 'commands is a list, as in [{"type": "help"}].')
    try:
        return [dict(sorted(c.items())) if isinstance(c, Mapping) else c for c in commands]
    except TypeError as error:
        raise InvalidInput("Invalid arguments", "A command's keys must be texts.") from error


def _only_script(workspace: Workspace) -> Script:
    scripts = workspace.definitions("dialogue", Script)
    if len(scripts) > 1:
        names = listed([script.name for script in scripts])
        raise InvalidInput("Several dialogues", f"Say which dialogue this is. Known: {names}.")
    if not scripts:
        raise NotFound("No dialogue", "No dialogue is defined. `waypost check` shows any errors.")
    return scripts[0]
