"""Rasa CALM projects, talked through as a client would."""

from textwrap import dedent, indent

import pytest

from tests.fixtures.project import shared
from tests.fixtures.translations import refusal, reports, save
from waypost.domain.core.errors import InvalidInput

DOMAIN = """
slots:
  town: {type: text}
  nights: {type: float}
  sure: {type: bool}
  room: {type: categorical, values: [single, twin]}
  note: {type: any}
  free: {type: bool}
  extras: {type: list}
  open: {type: bool, initial_value: true}
responses:
  utter_ask_town: [{text: "Where?"}, {text: "Which town?"}]
  utter_ask_nights: [{text: "How long?"}]
  utter_ask_sure: [{text: "Sure?"}]
  utter_ask_note: [{text: "Anything?"}]
  utter_ask_room: [{text: "Which room?", buttons: [{title: Single}, {title: Twin}]}]
  utter_too_long: [{text: "{nights} is too long."}]
  utter_yes: [{text: "Yes."}]
  utter_no: [{text: "No."}]
  utter_done:
    - {text: Slack, channel: slack}
    - {text: "{nights} in {town}."}
    - {text: Home again., condition: [{type: slot, name: town, value: Leith}]}
"""


def project(place, flows, more=""):
    save(place, "hotel/domain/main.yml", DOMAIN)
    save(place, "hotel/domain/more/actions.yml", more)
    save(place, "hotel/data/nlu.yml", "nlu: [not, even: {yaml")
    save(place, "hotel/data/flows/all.yml", "flows:\n" + indent(dedent(flows), "  "))
    return place.folder / "hotel"


class Talk:
    def __init__(self, place, folder):
        self.app = place.open(definitions=[folder])

    def __call__(self, type, **fields):
        self.reply = self.app.dialogues.turn("c", [{"type": type} | fields])
        assert self.reply.warnings == []
        return " ".join(self.reply.messages)

    def set(self, slot, value):
        return self("set_slot", slot=slot, value=value)


def test_a_rejected_value_is_asked_for_again_even_if_it_was_given_early(place):
    flows = """
        book:
          steps:
            - collect: town
            - {collect: nights, rejections: [{if: slots.nights > "14", utter: utter_too_long}]}
            - collect: room
            - action: utter_done
        """
    say = Talk(place, project(place, flows))
    assert say("book", slots={"nights": 30}) == "Where?"
    assert say.set("town", "Oban") == "30 is too long. How long?"
    assert say.set("nights", 2) == "Which room? (Single / Twin)"
    assert say.set("room", "suite").startswith("I need one of: single, twin. Which room?")
    assert say.set("room", "twin") == "2 in Oban."
    assert say("book", slots={"town": "Leith", "nights": 1, "room": "twin"}) == "Home again."
    assert place.cli("audit").stdout


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("slots.nights = 2 and slots.town is 'Oban'", True),
        ('slots.nights >= 3 or not (slots.town != "Oban")', True),
        ("slots.town contains 'ba'", True),
        ("slots.extras contains 'cot'", True),
        ("slots.extras contains 'co'", False),
        ("\"{'Oban' 'Mull'} contains slots.town\"", True),
        ("slots.free is null and slots.town is not undefined", True),
        ("not slots.open", False),
    ],
)
def test_a_condition_picks_the_next_step(place, condition, holds):
    flows = f"""
        book:
          steps:
            - set_slots: [{{town: Oban}}, {{nights: 2}}, {{extras: [cot]}}]
              next:
                - if: {condition}
                  then: [{{action: utter_yes, next: END}}]
                - else: last
            - {{id: last, action: utter_no}}
        """
    assert Talk(place, project(place, flows))("book") == ("Yes." if holds else "No.")


def test_going_back_asks_only_for_what_was_emptied_or_is_always_asked(place):
    flows = """
        book:
          steps:
            - {id: start, collect: town}
            - collect: nights
            - collect: note
              ask_before_filling: true
              next:
                - {if: slots.note = "again", then: start}
                - if: not slots.note
                  then: [{set_slots: [{nights: null}], next: start}]
            - action: utter_done
        """
    say = Talk(place, project(place, flows))
    assert say("book", slots={"town": "Oban", "nights": 1, "note": "early"}) == "Anything?"
    assert (say.set("note", "again"), say("deny")) == ("Anything?", "How long?")
    assert (say.set("nights", 3), say("affirm")) == ("Anything?", "3 in Oban.")


def test_a_call_shares_slots_and_returns_and_a_link_does_not_return(place):
    flows = """
        book:
          persisted_slots: [town]
          steps: [{collect: town}, {call: length}, {action: utter_done}, {link: thanks}]
        length:
          if: false
          steps: [{collect: nights, next: END}, {action: utter_no}]
        thanks:
          if: False
          steps: [{collect: nights}, {action: utter_done}]
        """
    say = Talk(place, project(place, flows))
    assert (say("book"), say.set("town", "Oban")) == ("Where?", "How long?")
    assert (say.set("nights", 2), say.reply.flow) == ("2 in Oban. How long?", "thanks")
    assert say.set("nights", 5) == "5 in Oban."
    assert say.reply.available_actions == ["help", "cancel", "restart", "book"]
    with pytest.raises(InvalidInput, match="only another flow enters it"):
        say("length")


def test_what_an_action_sets_lasts_and_opens_a_guarded_flow(place):
    flows = """
        look: {steps: [{action: action_look}, {action: action_log}]}
        book:
          if: slots.free and slots.open
          steps:
            - collect: town
              next: [{if: slots.free, then: [{action: utter_yes}]}, {else: [{action: utter_no}]}]
        """
    say = Talk(place, project(place, flows))
    answers = [True, False]
    say.app.dialogues.action("action_look")(lambda: {"free": answers.pop(0), "other": 1})
    with pytest.raises(InvalidInput, match="condition on free, open is false"):
        say("book")
    say("look")
    assert (say.reply.waiting_for.name, say.reply.waiting_for.inputs["free"]) == (
        "action_log",
        True,
    )
    say("action_result", outputs={})
    assert (say("book"), say.set("town", "Oban")) == ("Where?", "Yes.")
    assert (say("book"), say("look"), say("action_result")) == ("Where?", "", "Where?")
    assert say.set("town", "Oban") == "No."


def test_the_domains_own_actions_may_ask_for_a_slot_and_judge_it(place):
    folder = project(
        place, "book: {steps: [{collect: free}]}", "actions: [action_ask_free, validate_free]"
    )
    say = Talk(place, folder)
    say.app.dialogues.action("action_ask_free")(lambda: None)
    say.app.dialogues.action("validate_free")(lambda free: {} if free else {"free": None})
    assert say("book") == say("deny") == "What is the free?"
    assert (say("affirm"), say.reply.status) == ("", "idle")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{action: utter_gone}", "no response 'utter_gone'"),
        ("{noop: true, next: gone}", "has no step 'gone'"),
        ("{call: book}", "make a cycle"),
        ("{link: gone}", "no flow 'gone'"),
        ("{collect: town, action: utter_no}", "exactly one of"),
        ("{noop: true, next: [{if: context.x, then: END}]}", "cannot read `context.x`"),
        ("{noop: true, next: [{if: slots.town matches 'a', then: END}]}", "cannot be read"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_line(place, step, words):
    why = refusal(project(place, f"book:\n  steps:\n    - action: utter_yes\n    - {step}\n"))
    assert why.startswith(f"- {step}") and words in why


@pytest.mark.parametrize(
    ("has_funds", "answer", "last"),
    [
        (False, None, "not have enough"),
        (True, "deny", "cancelled"),
        (True, "affirm", "status: sent"),
    ],
)
def test_the_corpus_project_checks_the_funds_and_asks_before_it_pays(
    place, has_funds, answer, last
):
    folder = shared("corpus/dialogues/rasa")
    assert [line for line, _ in reports(folder, "warning")] == [
        "pattern_chitchat:",
        "pattern_search:",
    ]
    say, paid = Talk(place, folder), []

    @say.app.dialogues.action("action_transfer_funds")
    def pay(amount, recipient):
        paid.append((amount, recipient))
        return {"transfer_status": "sent"}

    say("transfer_money", slots={"recipient": "Ada", "amount": "5"})
    assert say.reply.waiting_for.outputs == ["has_sufficient_funds", "transfer_status"]
    said = say("action_result", outputs={"has_sufficient_funds": has_funds})
    assert last in (say(answer) if answer else said)
    assert paid == [(5, "Ada")] * (answer == "affirm")
