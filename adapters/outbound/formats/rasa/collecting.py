"""A `collect` step: its question, and the conditions under which it is asked again."""

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.rasa import shapes
from waypost.adapters.outbound.formats.rasa.parts import Parts
from waypost.adapters.outbound.formats.rasa.row import Label, Row
from waypost.adapters.outbound.formats.rasa.speaking import act, respond
from waypost.domain.dialogue import steps
from waypost.domain.dialogue.expressions import Compare, Constant, Logic, Name
from waypost.domain.dialogue.filling import spoken


def collect(
    step: shapes.Step, slot: str, name: str, place: Place, parts: Parts, row: Row, then: Label
) -> None:
    parts.require_slot(slot, place.at("collect"))
    forget, is_empty = {slot: None}, Compare(Name(slot), "==", Constant(None))
    if step.ask_before_filling:
        row.add(steps.Assign, f"{name}-clear", values=forget)
    asking, answered = row.mark(), Label()
    _ask(step, slot, name, place, parts, row, answered)
    row.mark(answered)
    refusals: list[tuple[Label, shapes.Rejection | str, Place]] = []
    if choices := choices_of(parts.slots[slot]):
        allowed = Logic("or", tuple(Compare(Name(slot), "==", Constant(each)) for each in choices))
        refusals.append((Label(), f"I need one of: {', '.join(choices)}.", place))
        row.branch(f"{name}-listed", Logic("not", (allowed,)), refusals[-1][0])
    if (validator := f"validate_{slot}") in parts.actions:
        act(validator, f"{name}-validate", parts, row)
        refusals.append((Label(), "", place))
        row.branch(f"{name}-valid", is_empty, refusals[-1][0])
    for n, rejection in enumerate(step.rejections):
        refusals.append((Label(), rejection, at := place.at("rejections", n)))
        row.branch(f"{name}-test", parts.test(rejection.test, at.at("if")), refusals[-1][0])
    if not refusals:
        answered.at = then
        return
    row.lead_on(then)
    again = Label()
    for label, why, at in refusals:
        if isinstance(why, shapes.Rejection):
            row.mark(label)
            respond(steps.Say, "message", why.utter, f"{name}-rejected", at, parts, row, again)
        elif why:
            row.mark(label)
            row.add(steps.Say, f"{name}-unlisted", again, message=why)
        else:
            label.at = again
    row.mark(again)
    row.add(steps.Assign, f"{name}-again", asking, values=forget)


def choices_of(slot: shapes.Slot) -> list[str]:
    return [str(each) for each in slot.values] if slot.type == "categorical" else []


def _ask(
    step: shapes.Step, slot: str, name: str, place: Place, parts: Parts, row: Row, then: Label
) -> None:
    response, action = step.utter or f"utter_ask_{slot}", f"action_ask_{slot}"
    if step.utter or response in parts.responses:
        respond(steps.Collect, "question", response, name, place, parts, row, then, slot=slot)
        return
    if action in parts.actions:
        is_filled, question = Compare(Name(slot), "!=", Constant(None)), Label()
        row.branch(f"{name}-filled", is_filled, question)
        act(action, f"{name}-ask", parts, row)
        row.mark(question)
    else:
        place.warn(f"The domain has no {response}, so a plain question is asked.")
    row.add(steps.Collect, name, then, slot=slot, question=f"What is the {spoken(slot)}?")
