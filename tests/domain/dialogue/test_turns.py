import pytest

from tests.fixtures.dialogues import (
    CANCEL,
    NO,
    TILL,
    YES,
    Talk,
    awaited,
    correct,
    give,
    one_flow,
    result,
    start,
)
from tests.fixtures.project import of_type
from waypost import Departure, InvalidInput, NotFound, Refused

PAY = start("pay", payee="Ada", amount=20)


def test_an_empty_turn_tells_the_flows_and_writes_nothing(talk):
    reply = talk()
    assert reply.available_actions == ["help", "cancel", "restart", "pay", "balance"]
    assert (reply.flows[0].description, reply.flows[1].examples) == (
        "Pay someone",
        ["What is my balance?"],
    )
    assert (talk.events, talk.app.workspace.keys.all()) == ([], {})


def test_inside_a_flow_its_actions_and_unfilled_slots_are_offered(talk):
    talk({"type": "pay"})
    reply = talk({"type": "provide_payee", "value": "Ada"})
    assert reply.available_actions == [
        *("help", "cancel", "restart", "check_limit", "send"),
        *("provide_amount", "provide_pin", "provide_memo"),
    ]
    assert (reply.other_flows, reply.flows) == ({"balance": "Show a balance"}, [])
    assert talk().messages == reply.messages == ["How much?"]


def test_the_exact_name_wins_over_a_prefix_and_a_flow_over_a_built_in(place):
    flows = "".join(
        f"  {name}: {{steps: [{{step: s, type: say, message: {name}}}]}}\n"
        for name in ("start_over", "over", "help", "handoff")
    )
    talk = one_flow(place, "step: s, type: collect, slot: x", flows)
    assert talk().available_actions.count("help") == 1
    for name in ("start_over", "over", "help", "handoff"):
        assert talk({"type": name}).messages == talk(start(name)).messages == [name]
    assert talk({"type": "start_f"}).flow == "f"
    assert talk({"type": "help"}).messages == ["help", "What is the x?"]


def test_an_offered_provide_name_takes_its_value_though_a_flow_has_that_name(place):
    steps = "[{step: a, type: collect, slot: feedback}, {step: b, type: say, message: Thanks}]"
    flow = f"  provide_feedback: {{steps: {steps}}}\n"
    talk = one_flow(place, "step: s, type: collect, slot: x", flow)
    assert "provide_feedback" in talk({"type": "provide_feedback"}).available_actions
    assert talk({"type": "provide_feedback", "value": "Good"}).messages == ["Thanks"]


def test_naming_an_action_never_runs_it(talk):
    talk(PAY)
    reply = talk({"type": "send"})
    assert (talk.sent, awaited(reply)) == ([], "agreed")
    assert "not before" in reply.warnings[0]


@pytest.mark.parametrize(
    "bad",
    [
        {"type": "fly"},
        {"kind": "affirm"},
        "affirm",
        {"type": "set_slot", "slot": "amount"},
        {"type": "set_slot", "slot": "amount", "vaule": 3},
        {"type": "fetch"},
        {"type": "skip_slot"},
        {"type": "retry_action"},
        start("fly"),
        start("balance", colour="red"),
        give("agreed", True),
        give("large", False),
        {"type": "provide_receipt", "value": "R9"},
        result(large=False),
        YES,
    ],
)
def test_one_invalid_command_undoes_the_whole_turn_and_says_what_is_allowed(talk, bad):
    talk(start("pay"))
    before = talk.events
    with pytest.raises(InvalidInput, match=r"Available: help, .*provide_payee") as refused:
        talk(give("payee", "Ada"), bad)
    assert "provide_payee" in refused.value.details["allowed"]
    assert talk.events == before


def test_a_validator_refuses_a_value_and_a_missing_one_is_a_warning(bare):
    unchecked = bare(start("pay", amount=-1))
    assert (unchecked.slots, "'positive'" in unchecked.warnings[0]) == ({"amount": -1}, True)
    bare.with_handlers()(CANCEL, start("pay", payee="Ada"))
    reply = bare(give("amount", -1))
    assert (reply.messages, reply.warnings) == (["More than nothing, please.", "How much?"], [])


def test_a_validator_can_give_its_reason_and_one_that_breaks_accepts_nothing(talk):
    @talk.app.dialogues.validator("positive")
    def strict(amount):
        raise ValueError("Not today.") if amount == 1 else KeyError(amount)

    assert talk(start("pay", amount=1)).messages[0] == "Not today."
    reply = talk(give("amount", 2))
    assert (reply.slots, "KeyError" in reply.warnings[0]) == ({}, True)


def test_a_correction_runs_the_checks_again_and_asks_for_confirmation_again(talk):
    talk(PAY)
    reply = talk(correct("amount", 500))
    assert (awaited(reply), talk.checked) == ("pin", [20, 500])
    talk(give("pin", "1234"))
    assert talk(correct("payee", "Bo")).messages == ["Pay 500 to Bo?"]
    talk(YES)
    assert (talk.checked, talk.sent) == ([20, 500, 500], [("Bo", 500)])


def test_a_correction_clears_later_outputs_and_keeps_later_slots(bare):
    bare(start("pay", payee="Ada", amount=500)), bare(result(large=True)), bare(give("pin", 1))
    assert bare(correct("payee", "Bo")).slots == {"payee": "Bo", "amount": 500, "pin": 1}


def test_a_correction_restores_what_a_later_step_overwrote(place):
    talk = one_flow(
        place,
        """step: a, type: set, slots: {path: start}
        step: b, type: collect, slot: x
        step: c, type: set, slots: {path: '{path}-{x}'}
        step: d, type: confirm, message: '{path}'""",
    )
    talk(start("f", x=1))
    assert talk(correct("x", 2)).messages == ["start-2"]


@pytest.mark.parametrize("answer", [YES, NO, {"type": "deny", "slot_to_change": "amount"}])
@pytest.mark.parametrize("order", [1, -1])
def test_a_yes_or_no_sent_with_a_correction_does_not_count(talk, answer, order):
    talk(PAY)
    assert talk(*[answer, correct("amount", 30)][::order]).messages == ["Pay 30 to Ada?"]
    assert talk.sent == []


def test_a_yes_with_a_refused_correction_does_not_pay_the_old_amount(talk):
    talk(PAY)
    assert (awaited(talk(YES, correct("amount", -5))), talk.sent) == ("amount", [])


def test_repeating_a_value_is_no_correction(talk):
    talk(PAY)
    talk(PAY, give("amount", "20"), YES)
    assert (talk.checked, talk.sent) == ([20], [("Ada", 20)])


@pytest.mark.parametrize(
    "command",
    [{"type": "deny", "slot_to_change": "payee"}, {"type": "clear_slot", "slot": "payee"}],
)
def test_a_slot_that_is_taken_back_is_asked_for_again(talk, command):
    talk(PAY)
    reply = talk(command)
    assert (awaited(reply), reply.slots) == ("payee", {"amount": 20})


def test_after_the_confirmed_action_a_correction_is_too_late(talk):
    talk(PAY), talk(YES)
    during = talk(correct("amount", 30))
    assert ("too late" in during.messages[0], during.slots["amount"]) == (True, 20)
    assert talk({"type": "skip_slot"}).messages == ["Paid: R1."]
    assert "too late" in talk(correct("amount", 30)).messages[0]
    assert talk.sent == [("Ada", 20)]


def test_a_denied_confirmation_ends_the_flow_before_its_action(talk):
    talk(PAY)
    assert (talk(NO).flow, talk.sent) == (None, [])


def test_an_affirm_counts_only_for_a_confirmation_that_was_just_shown(talk):
    with pytest.raises(InvalidInput):
        talk(PAY, YES)
    talk(PAY), talk(start("balance"))
    for turn in ([YES], [CANCEL, YES], [start("pay"), YES], [give("account", "main"), YES]):
        with pytest.raises(InvalidInput, match="No confirmation"):
            talk(*turn)
    assert talk.sent == []


def test_a_digression_has_its_own_slots_and_returns_to_the_question(talk):
    talk(start("pay", payee="Ada"))
    aside = talk({"type": "balance"})
    assert (aside.slots, aside.paused_flows) == ({}, ["pay"])
    with pytest.raises(InvalidInput, match="paused flow"):
        talk(give("amount", 5))
    back = talk(give("account", "main"))
    assert (back.messages, back.slots) == (["main: 7.", "How much?"], {"payee": "Ada"})


def test_asking_for_a_paused_flow_takes_it_up_where_it_stood(talk):
    talk(PAY), talk(start("balance"))
    reply = talk(start("pay"), correct("amount", 9))
    assert (reply.messages, reply.paused_flows) == (["Pay 9 to Ada?"], ["balance"])


def test_a_yes_takes_effect_before_a_flow_that_was_asked_for_with_it(talk):
    talk(PAY)
    reply = talk(YES, start("balance"), give("account", "main"))
    assert (reply.messages, talk.sent) == (["main: 7.", "Any memo?"], [("Ada", 20)])


def test_cancel_drops_one_flow_and_restart_empties_it(talk):
    talk(PAY), talk(start("balance"))
    assert talk(CANCEL).flow == "pay"
    again = talk({"type": "restart"})
    assert (again.flow, again.slots, awaited(again)) == ("pay", {}, "payee")
    assert talk({"type": "complete_flow"}).flow is None
    assert "Nothing is in progress" in talk(CANCEL).messages[0]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ({"type": "help"}, ["I can help with:\n- Pay someone\n- Show a balance"]),
        ({"type": "clarify"}, ["The sum to pay."]),
        ({"type": "clarify", "topic": "payee"}, ["I need the payee for this: Pay someone"]),
        ({"type": "chitchat", "message": "Nice day"}, []),
    ],
)
def test_talk_on_the_side_leaves_the_question_standing(talk, command, said):
    talk(start("pay", payee="Ada"))
    assert talk(command).messages == [*said, "How much?"]


def test_a_handoff_shows_as_waiting_until_the_next_turn(talk):
    talk(start("pay"))
    assert talk({"type": "handoff", "reason": "upset"}).status == "handed_off"
    assert talk.app.runs.listing().runs[0].waiting_for == "handoff"
    assert awaited(talk(give("payee", "Ada"))) == "amount"
    assert talk.app.runs.listing().runs[0].status == "running"


def test_adherence_priors_and_drop_off_come_from_the_shared_projections(talk):
    talk(start("pay"))
    talk(give("amount", 5)), talk({"type": "chitchat"})
    run_id = talk(give("payee", "Ada")).run_id
    verdicts = of_type(talk.events, "RecommendationFollowed", "RecommendationIgnored")
    assert [verdict.taken for verdict in verdicts] == ["pay.sum", "chitchat", "pay.who"]
    talk.app.runs.finish(run_id, "abandoned")
    totals = talk.app.workspace.overview.read(lambda overview: overview.totals.get("till").whole())
    assert (totals.eligible, totals.followed, totals.steps["pay.sure"].abandoned) == (3, 1, 1)
    assert talk.app.priors("till", ["pay.limit"]).next[0].action == "pay.size"
    with pytest.raises(Refused, match="has ended"):
        talk(YES)


def test_enforce_refuses_and_logs_a_digression_and_observe_judges_nothing(place):
    place.define("till.yml", TILL)
    strict = Talk(place.open(mode="enforce"))
    strict(start("pay"))
    with pytest.raises(Departure):
        strict(start("balance", account="private"))
    assert "private" not in repr(of_type(strict.events, "DepartureRefused")[0])
    assert strict(CANCEL, start("balance")).flow == "balance"
    loose = Talk(place.open(mode="observe"), "c2")
    loose(start("pay"))
    run_id = loose(give("payee", "Ada")).run_id
    assert not of_type(place.events(run_id), "RecommendationFollowed")


def test_a_conversation_keeps_its_definition_and_get_status_picks_it_up(place, talk):
    talk(start("pay"))
    (place.definitions / "till.yml").unlink()
    later = place.open()
    status = later.runs.status().runs[0]
    assert (status.current_step, status.prompt) == ("pay.who", "To whom?")
    assert later.dialogues.turn(**status.next_call.arguments).flow == "pay"
    with pytest.raises(NotFound):
        later.dialogues.turn("another")


def test_with_several_dialogues_the_first_turn_must_name_one(place, talk):
    one_flow(place, "step: s, type: collect, slot: x")
    with pytest.raises(InvalidInput, match="one, till"):
        talk()
    talk(start("pay"), dialogue="till")
    assert talk().flow == "pay"
    with pytest.raises(InvalidInput, match="is of 'till'"):
        talk(dialogue="one")
