"""Scenarios of dialogues."""

FLOWS = """\
description: Hire a bicycle.
slots:
  size: {type: string, prompt: "Which size?", validator: size, description: Small or large.}
  days: {type: integer, prompt: "For how many days?"}
  remark: {type: string, prompt: "Any remark?", required: false}
  more: {type: boolean, prompt: "Another part?"}
actions:
  quote: {inputs: [size, days], outputs: [price]}
  book: {inputs: [size, price], outputs: [reference]}
flows:
  hire:
    description: Hire a bicycle
    trigger: {intents: [I need a bicycle]}
    steps:
      - {step: ask_size, type: collect, slot: size}
      - {step: ask_days, type: collect, slot: days}
      - {step: price, type: action, call: quote}
      - {step: route, type: branch, slot: price, cases: {">50": terms, default: check}}
      - {step: terms, type: call, target: terms}
      - {step: check, type: confirm, message: "Book it for {price}?"}
      - {step: book, type: action, call: book}
      - {step: booked, type: say, message: "Booked as {reference}."}
  terms:
    description: Accept the terms
    steps:
      - {step: accept, type: confirm, message: "Leave a deposit?", on_deny: regret}
      - {step: thank, type: say, message: Thank you., jump_to: __end__}
      - {step: regret, type: say, message: Then we cannot.}
  repair:
    description: Report broken parts
    steps:
      - {step: begin, type: set, slots: {again: true}}
      - {step: parts, type: while, condition: again == true, do: [ask_remark, ask_more, stop]}
      - {step: ask_remark, type: collect, slot: remark}
      - {step: ask_more, type: collect, slot: more}
      - {step: stop, type: set, slots: {again: false}, condition: more == false}
      - {step: offer, type: link, target: hire}
  spin:
    description: Never end
    steps:
      - {step: turn, type: set, slots: {turning: true}, jump_to: turn}
"""

HANDLERS = """\
def quote(size, days):
    if days == 13:
        raise ValueError("No price for that.")
    return {"price": days * 12}


ACTIONS = {"quote": quote}
VALIDATORS = {"size": lambda size: size in ("small", "large")}
"""

VALUES = {
    "size": ("small", "large", "large", "huge"),
    "days": (2, "3", 7, 7, 13, "many"),
    "remark": ("The bell sticks.",),
    "more": (True, False, "no"),
}

ASIDES = (
    *({"type": name} for name in ("help", "chitchat", "cancel", "restart", "complete_flow")),
    *({"type": name} for name in ("skip_slot", "affirm", "deny", "retry_action", "unheard_of")),
    {"type": "clarify", "topic": "size"},
    {"type": "handoff", "reason": "Upset"},
    {"type": "correct_slot", "slot": "days", "new_value": 9},
    {"type": "correct_slot", "slot": "size", "new_value": "small"},
    {"type": "clear_slot", "slot": "size"},
    {"type": "set_slot", "slot": "price", "value": 1},
    {"type": "deny", "slot_to_change": "days"},
    {"type": "start_flow", "flow_name": "repair"},
    {"type": "start_flow", "flow_name": "spin"},
)


def wander(recorder):
    recorder.open(
        {f"{recorder.name}.yml": FLOWS},
        {"desk.py": HANDLERS},
        limits={"automatic_steps": 12},
        **recorder.maybe(0.8, handlers=["desk.py"]),
    )
    reply = _turn(recorder, [_answer(recorder, None)])
    run_id = reply["run_id"]
    for _ in range(recorder.random.randint(1, 11)):
        if recorder.chance(0.12):
            recorder.interrupt(run_id)
        answer, aside = _answer(recorder, reply.get("waiting_for")), recorder.pick(*ASIDES)
        reply = _turn(recorder, recorder.pick(*[[answer]] * 5, [aside], [aside], [answer, aside]))
        if "raised" in reply:
            reply = _turn(recorder, [])
        if reply["status"] == "finished":
            break
    if recorder.chance(0.2):
        recorder.call("dialogues.erase", conversation=recorder.pick(recorder.name, run_id))
        _turn(recorder, [{"type": "help"}])


def digress_and_correct_too_late(recorder):
    recorder.open({f"{recorder.name}.yml": FLOWS}, {"desk.py": HANDLERS}, handlers=["desk.py"])
    for command in (
        {"type": "hire", "slots": {"size": "small"}},
        {"type": "start_flow", "flow_name": "repair"},
        {"type": "start_flow", "flow_name": "hire"},
        {"type": "set_slot", "slot": "days", "value": 2},
        {"type": "affirm"},
        {"type": "correct_slot", "slot": "days", "new_value": 3},
    ):
        _turn(recorder, [command])


def ask_for_two_things_and_a_person(recorder):
    recorder.open({f"{recorder.name}.yml": FLOWS})
    _turn(recorder, [{"type": "hire", "slots": {"size": "large", "days": 2}}])
    _turn(recorder, [{"type": "action_result", "outputs": {"price": 24}}])
    _turn(recorder, [{"type": "affirm"}, {"type": "start_flow", "flow_name": "repair"}])
    _turn(recorder, [{"type": "action_result", "outputs": {"reference": "B-1"}}])
    _turn(recorder, [{"type": "handoff", "reason": "Upset"}])


def _turn(recorder, commands):
    return recorder.change("dialogues.turn", conversation_id=recorder.name, commands=commands)


def _answer(recorder, waiting_for):
    match waiting_for:
        case {"kind": "slot", "name": slot}:
            return {"type": "set_slot", "slot": slot, "value": recorder.pick(*VALUES[slot])}
        case {"kind": "confirmation"}:
            return {"type": recorder.pick("affirm", "affirm", "affirm", "deny")}
        case {"kind": "action"}:
            done = {"type": "action_result", "outputs": {"price": 60, "reference": "B-1"}}
            failed = {"type": "action_result", "error": "The desk is shut."}
            return recorder.pick(done, done, done, failed, {"type": "retry_action"})
    early = {"type": "hire", "slots": {"size": "large", "days": recorder.pick(*VALUES["days"])}}
    return recorder.pick({"type": "hire"}, early, early, {"type": "repair"})


def go_on(recorder, status):
    reply = _turn(recorder, [])
    for _ in range(1 if status["details"].get("erased") else 3):
        reply = _turn(recorder, [_answer(recorder, reply.get("waiting_for"))])
