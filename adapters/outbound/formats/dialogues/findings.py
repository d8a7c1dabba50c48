"""Warnings about likely mistakes in a flow that can still run."""

from collections.abc import Callable

from waypost.adapters.outbound.formats.dialogues.layout import Layout
from waypost.domain.dialogue.intents import ANSWERS
from waypost.domain.dialogue.script import Flow, Script
from waypost.domain.dialogue.steps import Act, Collect, Confirm, Step, reads, targets

LOOKAHEAD = 50
"""How far the arms of a confirmation are followed, which keeps checking linear."""


def review(script: Script, flow: Flow, layout: Layout) -> None:
    warn = layout.document.warn
    if flow.name in script.actions:
        message = (
            "is both a flow and an action. It means the action only inside a flow that has it."
        )
        warn(f"'{flow.name}' {message}", "flows", flow.name)
    if flow.name in ANSWERS:
        message = "is also a command. Inside a flow, only start_flow can start it."
        warn(f"The flow '{flow.name}' {message}", "flows", flow.name)
    reachable = _reached(flow, 0, lambda _: True, len(flow.steps))
    for position, (step, (written, where)) in enumerate(
        zip(flow.steps, layout.written, strict=True)
    ):
        if position not in reachable:
            warn(f"The step '{written.step}' is unreachable.", *where)
        for name in dict.fromkeys(reads(step)):
            if name not in flow.known:
                warn(
                    f"'{written.step}' uses '{name}', which nothing in '{flow.name}' fills.", *where
                )
        if isinstance(step, Confirm) and (action := _run_either_way(flow, step)):
            warn(
                f"A no to '{written.step}' still leads to '{action}', as a yes does.",
                *where,
                "on_deny",
            )


def _run_either_way(flow: Flow, step: Confirm) -> str | None:
    if step.on_deny is None:
        return None
    after_yes = _reached(flow, step.after, lambda s: not isinstance(s, Act | Confirm), LOOKAHEAD)
    after_no = _reached(
        flow, step.on_deny, lambda s: not isinstance(s, Collect | Confirm), LOOKAHEAD
    )
    shared = (flow.steps[position] for position in sorted(after_yes & after_no))
    return next((each.action for each in shared if isinstance(each, Act)), None)


def _reached(flow: Flow, start: int, passes: Callable[[Step], bool], most: int) -> set[int]:
    reached: set[int] = set()
    waiting = [start]
    while waiting and len(reached) < most:
        position = waiting.pop()
        if position not in reached and position < len(flow.steps):
            reached.add(position)
            waiting += targets(flow.steps[position]) if passes(flow.steps[position]) else []
    return reached
