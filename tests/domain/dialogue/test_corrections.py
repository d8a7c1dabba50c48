"""Corrections around actions that must not happen twice, and around flows that have ended."""

import pytest

from tests.fixtures.dialogues import CANCEL, YES, awaited, correct, give, one_flow, result, start
from waypost import InvalidInput

PAY = start("pay", payee="Ada", amount=20)
AFTER_A_YES = """
    step: sure, type: confirm
    step: reserve, type: action, call: reserve
    step: card, type: collect, slot: card
    step: use, type: action, call: use_card
"""


def up_to_the_last_step(place, last):
    talk = one_flow(place, AFTER_A_YES + last)
    talk(start("f")), talk(YES), talk(result()), talk(give("card", "visa")), talk(result())
    return talk


def test_a_yes_also_covers_an_action_that_is_not_the_first_after_it(place):
    talk = up_to_the_last_step(place, "step: memo, type: collect, slot: memo")
    reply = talk(correct("card", "amex"))
    assert ("too late" in reply.messages[0], awaited(reply)) == (True, "memo")


def test_a_check_that_leads_up_to_another_confirmation_runs_again(place):
    talk = up_to_the_last_step(place, "step: really, type: confirm")
    waiting = talk(correct("card", "amex")).waiting_for
    assert (waiting.name, waiting.inputs) == ("use_card", {"card": "amex"})


def test_a_correction_that_drops_a_started_action_warns_of_it(bare):
    bare(PAY)
    assert "'check_limit' had been started" in bare(correct("amount", 30)).warnings[0]


def test_a_cancelled_payment_is_not_said_to_have_run_because_an_earlier_one_did(talk):
    talk(PAY), talk(YES), talk(give("memo", "rent")), talk(PAY), talk(CANCEL)
    with pytest.raises(InvalidInput, match="No flow is active"):
        talk(correct("amount", 30))


def test_a_correction_during_a_digression_is_told_the_way_back(talk):
    talk(PAY), talk(start("balance"))
    with pytest.raises(InvalidInput, match='"start_flow", "flow_name": "pay"'):
        talk(correct("amount", 30))
    assert talk(start("pay"), correct("amount", 30)).messages == ["Pay 30 to Ada?"]
