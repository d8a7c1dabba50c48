"""The reply to a turn. It is a function of the conversation's state and its key."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from waypost.domain.dialogue.events import Sealed
from waypost.domain.dialogue.exchange import Vault
from waypost.domain.dialogue.frame import Filled, Frame
from waypost.domain.dialogue.scope import available_actions, expected
from waypost.domain.dialogue.script import Flow
from waypost.domain.dialogue.state import Dialogue
from waypost.domain.dialogue.steps import Act, Collect, Confirm

Standing = Literal["idle", "waiting", "outcome_unknown", "handed_off", "finished", "erased"]
MAX_EXAMPLES = 8
IN_DOUBT = "I was interrupted, so whether that went through is unknown. It needs checking."


class Waiting(Struct, frozen=True, omit_defaults=True):
    kind: Literal["slot", "confirmation", "action"]
    name: str
    inputs: dict[str, Any] | None = None
    outputs: list[str] | None = None
    idempotency_key: str | None = None
    outcome: Literal["unknown", "failed"] | None = None
    error: str | None = None


class FlowCard(Struct, frozen=True):
    name: str
    description: str
    examples: list[str]
    slots: list[str]


class TurnReply(Struct, frozen=True, kw_only=True):
    run_id: str
    dialogue: str
    status: Standing
    messages: list[str] = []
    flow: str | None = None
    slots: dict[str, Any] = {}
    completed: dict[str, dict[str, Any]] = {}
    """The flows that the latest turn completed, each with its final slots."""

    waiting_for: Waiting | None = None
    available_actions: list[str] = []
    flows: list[FlowCard] = []
    other_flows: dict[str, str] = {}
    paused_flows: list[str] = []
    warnings: list[str] = []
    next: str


def idempotency_key(run_id: str, number: int) -> str:
    return f"{run_id}-{number}"


def reply_to(run_id: str, run: Dialogue, vault: Vault) -> TurnReply:
    """Build the reply to the turn that led to this state."""
    return _reply(run_id, run, vault, run.messages, run.warnings)


def standing(run_id: str, run: Dialogue, vault: Vault | None) -> TurnReply:
    """Build a reply with the current state, whose only message is the open question."""
    if vault is None or run.erased or run.finished:
        return TurnReply(
            run_id=run_id,
            dialogue=run.definition.name,
            status="erased" if vault is None or run.erased else "finished",
            next="This conversation cannot go on. Use a new conversation_id.",
        )
    question = run.top.question if run.top else None
    return _reply(run_id, run, vault, [question] if question else [], ())


def _reply(
    run_id: str, run: Dialogue, vault: Vault, said: Sequence[Sealed], warnings: Sequence[str]
) -> TurnReply:
    top, flows = run.top, run.definition.offered.values()
    messages = [text for text in map(vault.open, said) if text]
    status: Standing = "idle" if top is None else "waiting"
    advice = expected(run)
    if run.results and not run.messages:
        advice = f"A flow ended without a word: tell the user what `completed` holds. {advice}"
    if top and top.in_doubt:
        status, messages = "outcome_unknown", [*messages, IN_DOUBT]
    if run.handed_off:
        status, advice = "handed_off", f"Bring in a person. Any later turn resumes. {advice}"
    return TurnReply(
        run_id=run_id,
        dialogue=run.definition.name,
        status=status,
        messages=messages,
        flow=top.flow.name if top else None,
        slots=_opened(top.slots, vault) if top else {},
        completed={flow: _opened(slots, vault) for flow, slots in run.results.items()},
        waiting_for=_waiting(run_id, top, vault) if top else None,
        available_actions=available_actions(run),
        flows=[] if top else [_card(flow) for flow in flows],
        other_flows={f.name: _line(f) for f in flows if f is not top.flow} if top else {},
        paused_flows=[frame.flow.name for frame in reversed(run.stack[:-1])],
        warnings=list(warnings),
        next=f"Give the user the messages. {advice}" if messages else advice,
    )


def _opened(slots: dict[str, Filled], vault: Vault) -> dict[str, Any]:
    return {name: vault.open(filled.value) for name, filled in slots.items()}


def _waiting(run_id: str, top: Frame, vault: Vault) -> Waiting | None:
    match step := top.step:
        case Collect() if top.question:
            return Waiting("slot", step.slot)
        case Confirm() if top.question:
            return Waiting("confirmation", step.slot or step.name)
        case Act() if top.request:
            outputs = dict.fromkeys(fields[-1] for fields in step.outputs.values())
            return Waiting(
                "action",
                step.action,
                vault.open(top.request.inputs),
                list(top.flow.unasked if step.is_partial else outputs),
                idempotency_key(run_id, top.request.number),
                "unknown" if top.in_doubt else "failed" if top.error else None,
                vault.open(top.error) if top.error else None,
            )
    return None


def _card(flow: Flow) -> FlowCard:
    return FlowCard(flow.name, flow.description, [*flow.examples[:MAX_EXAMPLES]], [*flow.slots])


def _line(flow: Flow) -> str:
    return " ".join(flow.description[:400].split())[:120]
