"""One turn: record whether it answered the question, apply its commands, and advance the flow."""

from collections.abc import Iterator, Sequence

from waypost.domain.core.events import Event, RunResumed
from waypost.domain.core.run import judge
from waypost.domain.dialogue import actions, answering, steering
from waypost.domain.dialogue.advancing import advance
from waypost.domain.dialogue.events import TurnTaken
from waypost.domain.dialogue.exchange import Exchange
from waypost.domain.dialogue.intents import Intent
from waypost.domain.dialogue.scope import BUILT_IN, Invalid
from waypost.domain.dialogue.state import Dialogue
from waypost.domain.dialogue.steps import Act, Collect

_WHILE_IN_DOUBT = ("action_result", "retry_action", "cancel_flow", "handoff", "help", "clarify")
Topic = tuple[Intent | None, list[Intent]]
"""A command that changes the subject (None at the start of a turn), and the commands after it."""


def take_turn(talk: Exchange, intents: Sequence[Intent]) -> None:
    before = talk.run
    _require_settled(before, intents)
    topics = list(_topics(before, intents))
    talk.emit(TurnTaken(tuple(intent.type for intent in intents)))
    if before.handed_off:
        talk.emit(RunResumed())
    talk.emit(*_verdict(before, topics))
    if any(intent.type == "retry_action" for intent in intents):
        _retry(talk, intents)
        return
    busy = False
    for change, following in topics:
        answers = [intent for intent in following if intent.type in answering.KINDS]
        if change and change.type == "start_flow" and busy:
            steering.queue(talk, change.name, answers)
        else:
            if change and change.type == "start_flow":
                steering.start(talk, change.name, before)
            elif change:
                steering.end(talk, change, before)
            busy = answering.answer(talk, answers, None if change else before.top)
        for intent in following:
            if intent.type not in answering.KINDS:
                steering.aside(talk, intent)
    if busy or not talk.run.handed_off:
        advance(talk)


def _topics(run: Dialogue, intents: Sequence[Intent]) -> Iterator[Topic]:
    """Split a turn at each change of subject. Starting the current flow again only sets its
    slots."""
    current_flows = (
        {frame.flow.name for frame in run.stack[run.task_start :]} if run.stack else set()
    )
    change: Intent | None = None
    following: list[Intent] = []
    for intent in intents:
        if intent.type not in steering.KINDS:
            following.append(intent)
            continue
        went_on = any(earlier.type in ("affirm", "deny", "action_result") for earlier in following)
        if intent.name not in current_flows or went_on:
            yield change, following
            change, following, current_flows = intent, [], {intent.name} - {""}
        if intent.type == "start_flow":
            following += [Intent("set_slot", *given) for given in intent.value.items()]
    yield change, following


def _verdict(run: Dialogue, topics: Sequence[Topic]) -> list[Event]:
    """Record whether the user answered the question. Skipping an optional slot counts as
    neither."""
    top, direct = run.top, topics[0][1]
    if not (top and top.step and top.question) or any(i.type == "skip_slot" for i in direct):
        return []
    asked = top.step.name
    slot = top.step.slot if isinstance(top.step, Collect) else None
    for intent in direct:
        by_word = intent.type in ("affirm", "deny") and slot in (None, *top.flow.yes_or_no)
        if by_word or (intent.type == "set_slot" and intent.name == slot):
            return judge(run, (asked,), asked)
    instead = direct[0] if direct else topics[1][0] if topics[1:] else Intent("chitchat")
    assert instead
    taken: str = instead.type
    if instead.type == "start_flow":
        taken = run.definition.flows[instead.name].name_at(0)
    elif instead.type == "set_slot":
        taken = top.flow.collectors.get(instead.name, taken)
    return judge(run, (asked,), taken)


def _require_settled(run: Dialogue, intents: Sequence[Intent]) -> None:
    first = intents[0]
    harmless = first.type == "start_flow" and first.name in BUILT_IN
    settles = first.type in ("action_result", "cancel_flow")
    waits = all(intent.type in _WHILE_IN_DOUBT for intent in intents)
    if run.top and run.top.in_doubt and not (settles or waits or (harmless and not intents[1:])):
        raise Invalid("The last action's outcome is unknown, and that must be settled first.")


def _retry(talk: Exchange, intents: Sequence[Intent]) -> None:
    top = talk.run.top
    if len(intents) > 1 or not (top and top.request and isinstance(top.step, Act)):
        raise Invalid("retry_action is sent alone, and only for an action that is waiting.")
    actions.request(talk, top.step)
