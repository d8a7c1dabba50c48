"""A small till to talk to, and short ways to write commands."""

YES, NO = {"type": "affirm"}, {"type": "deny"}
CANCEL = {"type": "cancel"}

TILL = """
slots:
  payee: {type: string, prompt: "To whom?"}
  amount:
    type: float
    prompt: "How much?"
    description: The sum to pay.
    validator: positive
    validation_error_message: More than nothing, please.
  memo: {type: string, prompt: "Any memo?", required: false}
actions:
  check_limit: {inputs: [amount], outputs: [large]}
  send: {inputs: [payee, amount], outputs: [receipt]}
  fetch: {inputs: [account], outputs: [total]}
flows:
  pay:
    description: Pay someone
    trigger: {intents: [I want to pay someone, "Send {amount} to {payee}"]}
    steps:
      - {step: who, type: collect, slot: payee}
      - {step: sum, type: collect, slot: amount}
      - {step: limit, type: action, call: check_limit}
      - {step: size, type: branch, slot: large, cases: {"yes": code, "no": sure}}
      - {step: code, type: collect, slot: pin, message: "Your PIN?"}
      - {step: sure, type: confirm, slot: agreed, message: "Pay {amount} to {payee}?"}
      - {step: go, type: action, call: send}
      - {step: note, type: collect, slot: memo}
      - {step: done, type: say, message: "Paid: {receipt}."}
  balance:
    description: Show a balance
    trigger: {intents: ["What is my balance?"]}
    steps:
      - {step: which, type: collect, slot: account, message: "Which account?"}
      - {step: get, type: action, call: fetch}
      - {step: tell, type: say, message: "{account}: {total}."}
"""

TILL_HANDLERS = """
import json, os, pathlib

def send(payee, amount, idempotency_key):
    with open("sent.jsonl", "a") as sent:
        print(json.dumps([payee, amount, idempotency_key]), file=sent)
    print("A handler may print.")
    if pathlib.Path("crash").exists():
        os._exit(1)
    return {"receipt": "R-" + payee}

ACTIONS = {
    "check_limit": lambda amount: {"large": amount > 100},
    "send": send,
    "fetch": lambda: {"total": 7},
}
VALIDATORS = {"positive": lambda amount: amount > 0}
"""


def start(flow, **slots):
    return {"type": "start_flow", "flow_name": flow, "slots": slots}


def give(slot, value):
    return {"type": "set_slot", "slot": slot, "value": value}


def correct(slot, value):
    return {"type": "correct_slot", "slot": slot, "new_value": value}


def result(**outputs):
    return {"type": "action_result", "outputs": outputs}


def awaited(reply):
    return reply.waiting_for and reply.waiting_for.name


class Talk:
    """One conversation through the Python API. Calling it takes a turn."""

    def __init__(self, app, name="c1"):
        self.app, self.name = app, name
        self.checked, self.sent = [], []

    def __call__(self, *commands, **options):
        return self.app.dialogues.turn(self.name, commands, **options)

    @property
    def events(self):
        return [record.event for record in self.app.workspace.records()]

    def with_handlers(self):
        dialogues = self.app.dialogues
        dialogues.validator("positive")(lambda amount: amount > 0)
        dialogues.action("fetch")(lambda: {"total": 7})

        @dialogues.action("check_limit")
        def check_limit(amount):
            self.checked.append(amount)
            return {"large": amount > 100}

        @dialogues.action("send")
        def send(payee, amount):
            self.sent.append((payee, amount))
            return {"receipt": f"R{len(self.sent)}"}

        return self


def one_flow(place, steps, rest="", **settings):
    """A conversation with a flow `f` of these steps, each a line of YAML without its braces."""
    lines = "".join(f"      - {{{step.strip()}}}\n" for step in steps.strip().splitlines())
    place.define("one.yml", f"flows:\n  f:\n    steps:\n{lines}{rest}")
    return Talk(place.open(**settings))
