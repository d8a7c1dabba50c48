"""`approval` nodes."""

from dataclasses import replace

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.graph import Made, Output
from waypost.adapters.outbound.formats.translators.archon.scope import Scope
from waypost.domain.expressions.tree import Node, path_to


def approval(gate: shapes.Approval, place: Place, scope: Scope, name: str) -> Made:
    draft, question = scope.run.draft, scope.text(gate.message, place.at("message"))
    if gate.decisions:
        if gate.on_reject:
            place.at("on_reject").refuse("Give either `decisions` or `on_reject`, not both.")
        labels = "\n".join(f"{each.id}: {each.label}" for each in gate.decisions if each.label)
        options = [each.id for each in gate.decisions]
        step = draft.step(place, name, ask=b.paragraphs(question, labels), options=options)
        return Made([step], Output(name, "decision"))
    first = draft.step(place, name, ask=question, on_failure="continue")
    why = path_to("steps", name, "note")
    if rework := gate.on_reject:
        told = replace(scope, passing=scope.passing | {"REJECTION_REASON": why})
        again = draft.step(
            place.at("on_reject"),
            scope.beside(name, "rework"),
            when=b.compared(b.ROUND, ">", 1),
            on_failure="stop",
            prompt=told.text(rework.prompt, place.at("on_reject", "prompt")),
        )
        most = rework.max_attempts
        until = b.any_of(b.negated(_is_rejected(name)), b.compared(b.ROUND, ">=", most))
        rounds = scope.beside(name, "rounds")
        first = draft.step(
            place, rounds, until=until, max=most, on_failure="stop", steps=[again, first]
        )
    end = draft.step(
        place,
        scope.beside(name, "rejected"),
        needs=[first["id"]],
        when=_is_rejected(name),
        finish="failure",
        reason=b.text(f"A person rejected '{name}'. ", why),
    )
    return Made([first, end], Output(name, "text" if gate.capture_response else "nothing"))


def _is_rejected(gate: str) -> Node:
    """Build the test for a rejection. The answer is free text, so `reject` must count as one."""
    answer = b.filtered(b.filtered(b.output(gate), "trim"), "lower")
    return b.any_of(b.ended(gate, "failed"), b.compared(answer, "==", "reject"))
