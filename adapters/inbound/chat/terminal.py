"""The loop of `waypost chat`: read a line, take a turn, print the messages."""

import json
import sys
from contextlib import suppress
from io import TextIOWrapper
from os import urandom
from typing import Any, cast

import click

from waypost.adapters.inbound.chat.guessing import SLASHED, Reading, readings
from waypost.adapters.inbound.cli.output import say, say_error, warn
from waypost.application.dialogues.reply import TurnReply, Waiting
from waypost.application.dialogues.service import Dialogues
from waypost.application.wording import harmless
from waypost.domain.core.errors import InvalidInput, LimitExceeded, Refused
from waypost.domain.dialogue.filling import spoken
from waypost.domain.dialogue.script import Script
from waypost.domain.dialogue.values import as_text

HINT = f"Type 'change SLOT to VALUE' to correct an answer. Also: {' '.join(SLASHED)} /quit"


def chat(dialogues: Dialogues, dialogue: str | None, conversation: str | None) -> None:
    conversation = conversation or f"chat-{urandom(3).hex()}"
    script = dialogues.script(conversation, dialogue)
    reply = dialogues.turn(conversation, [], script.name)
    if reply.status in ("erased", "finished"):
        raise Refused("Conversation over", f"This conversation was {reply.status}. Start another.")
    cast(TextIOWrapper, sys.stdin).reconfigure(errors="replace")
    say(f"{script.name}, conversation {conversation}. {HINT}", "dim")
    _show(reply.messages or ([] if reply.flow else ["What can I do for you?"]))
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            try:
                if command := _command(reply, script):
                    reply = dialogues.turn(conversation, [command], script.name)
                    warn(reply.warnings)
                    _show(reply.messages or [*map(_summary, reply.completed.items())])
            except (InvalidInput, Refused, LimitExceeded) as error:
                say_error(error.message.partition(" Nothing was changed.")[0])
                reply = dialogues.turn(conversation, [], script.name)
    say(f"\nTo go on later, add --conversation {conversation}", "dim")


def _command(reply: TurnReply, script: Script) -> dict[str, Any] | None:
    if reply.waiting_for and reply.waiting_for.kind == "action":
        return _act(reply.waiting_for)
    line = _read("you> ")
    if not line:
        return None
    found = readings(line, reply, script)
    if not found:
        asked = reply.waiting_for and not line.startswith("/")
        _show(["Please answer yes or no." if asked else "I did not catch that. Try /help."])
    return _choose(found, reply, script)


def _choose(found: list[Reading], reply: TurnReply, script: Script) -> dict[str, Any] | None:
    """Ask until one reading is left. Anything but a number is read as a new line."""
    while len(found) > 1:
        options = [f"{number}. {reading.label}" for number, reading in enumerate(found, 1)]
        _show(["\n".join(["I am not sure what you mean. Which is it?", *options])])
        line = _read("you> ")
        numbered = {str(number): [reading] for number, reading in enumerate(found, 1)}
        found = numbered.get(line) or (readings(line, reply, script) if line else [])
    return found[0].command if found else None


def _act(action: Waiting) -> dict[str, Any]:
    """Ask the person for an action's outputs, when it has no handler or its handler failed."""
    why = {
        None: "has no handler. Give its outputs",
        "failed": f"failed ({action.error}). Give its outputs, or /retry",
        "unknown": "may or may not have run. Give its outputs if it did, or /retry",
    }[action.outcome]
    say(f"{action.name}({json.dumps(action.inputs, ensure_ascii=False)}) {why}, or /cancel.", "dim")
    outputs = {}
    for name in action.outputs or [""]:
        line = _read(f"  {name or 'Enter when done'}> ")
        if line in SLASHED:
            return {"type": SLASHED[line]}
        if name:
            outputs[name] = _value(line)
    return {"type": "action_result", "outputs": outputs}


def _value(line: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return line or None


def _read(prompt: str) -> str:
    click.secho(harmless(prompt), bold=True, nl=False)
    line = input().strip()
    if not sys.stdin.isatty():  # so that a piped conversation reads like a typed one
        say(line)
    if line in ("/quit", "/exit"):
        raise EOFError
    return line


def _summary(completed: tuple[str, dict[str, Any]]) -> str:
    flow, slots = completed
    lines = (f"{spoken(name)}: {as_text(value)}" for name, value in slots.items())
    return "\n".join([f"End of {spoken(flow)}.", *lines])


def _show(messages: list[str]) -> None:
    for message in messages:
        say("bot> " + message.replace("\n", "\n     "), "cyan")
