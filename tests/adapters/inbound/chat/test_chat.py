import os
import subprocess
import sys

import pytest

from tests.e2e.test_doc_examples import blocks
from tests.fixtures.dialogues import TILL, Talk, one_flow, start
from tests.fixtures.project import ROOT, shared
from waypost.adapters.inbound.chat.guessing import readings

STARTER = (
    *("expenses", "--definitions", ROOT / "adapters/starters/definitions"),
    *("--handlers", "waypost.adapters.starters.expenses", "--conversation", "c"),
)


def said(done):
    return [line[5:] for line in done.stdout.splitlines() if line.startswith("bot> ")]


def test_the_starter_can_be_chatted_through_and_picked_up_later(place):
    lines = (
        "i wanna claim an expense\nmeals\n-4\n40\ncheck the travel budget\nchange amount to 90\n"
    )
    assert said(place.cli("chat", *STARTER, input=lines))[3:] == [
        "The amount must be more than zero.",
        "How much was it, in euros?",
        "File a claim of 40 euros for meals?",
        "The travel budget has 4000 euros left.",
        "File a claim of 40 euros for meals?",
        "That is over 60 euros, so it needs approval. Who is your manager?",
    ]
    assert said(place.cli("chat", *STARTER, input="Dana\nhmm\nYes!\n/quit\nhelp\n"))[1:] == [
        "File a claim of 90 euros for meals?",
        "Please answer yes or no.",
        "Filed as EXP-0001.",
    ]


def test_chat_asks_when_unsure_takes_outputs_by_hand_and_prints_no_control_codes(place):
    place.define("till.yml", TILL)
    done = place.cli("chat", input="pay\nbalance\n2\n\x1b[2Jmain\n12\n")
    assert said(done)[2:] == [
        "I am not sure what you mean. Which is it?",
        "Which account?",
        "\\x1b[2Jmain: 12.",
        "To whom?",
    ]


@pytest.mark.parametrize(
    ("inside", "line", "meant"),
    [
        (None, "whats my balance", ["check_balance"]),
        (None, "I've lost my card!", ["block_card"]),
        (None, "send 20 to Ada", ["transfer_funds"]),
        (None, "help", ["help"]),
        (None, "purple elephants", []),
        ("block_card", "debit", ["provide_card_type"]),
        ("block_card", "credit", ["provide_card_type"]),
        ("block_card", "check my balance", ["check_balance"]),
        ("block_card", "cancel", ["cancel"]),
        ("pay_bill", "electricity", ["provide_bill_type"]),
        ("transfer_funds", "Hey", ["provide_beneficiary_name", "greet"]),
        ("transfer_funds", "no", ["provide_beneficiary_name"]),
    ],
)
def test_how_lines_are_read_against_the_banking_flows(place, inside, line, meant):
    talk = Talk(place.open(definitions=shared("corpus/dialogues/banking")))
    reply = talk(start(inside)) if inside else talk()
    found = readings(line, reply, talk.app.dialogues.script("c1"))
    assert [each.command.get("flow_name", each.command["type"]) for each in found] == meant


def test_the_manuals_examples_run_as_they_are_written(place):
    place.define("library.yml", blocks("docs/dialogues.md", "yaml")[0])
    assert place.open().workspace.library.survey().problems == []
    program, module = blocks("docs/dialogues.md", "python")
    (place.folder / "desk.py").write_text(module)
    for source in (program, *blocks("docs/personal-data.md", "python")):
        subprocess.run([sys.executable, "-c", source], cwd=place.folder, check=True)
    chatted = place.cli("chat", "--handlers", "desk.py", input="Can I borrow Emma?\nyes\n")
    assert said(chatted)[-1] == "Emma is at the desk."


def test_chat_sums_up_a_silent_flow_and_survives_a_byte_that_is_not_text(place):
    one_flow(place, "step: ask, type: collect, slot: city")
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    done = place.cli("chat", input="f\nTroms\xf8\n", encoding="latin-1", env=strict)
    assert (said(done)[-1], "city: Troms" in done.stdout) == ("End of f.", True)
