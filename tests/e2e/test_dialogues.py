import json

import pytest
from mcp.shared.exceptions import MCPError

from tests.fixtures.dialogues import NO, TILL, TILL_HANDLERS, YES, correct, give, result, start
from tests.fixtures.project import of_type, shared

pytestmark = pytest.mark.anyio

BANK = """
import json

def execute_transfer(amount):
    with open("sent.jsonl", "a") as sent:
        print(json.dumps(amount), file=sent)
    return {"transaction_id": "T1", "status": "done"}

ACTIONS = {
    "lookup_iban": lambda: {"bank_name": "Nord", "is_valid": True},
    "check_transfer_limits": lambda amount: {"requires_auth": amount > 10_000, "limit_message": ""},
    "verify_security_code": lambda: {"is_verified": True},
    "get_balance": lambda: {"balance": 900, "currency": "EUR"},
    "execute_transfer": execute_transfer,
}
"""
PAGES = {"start_browsing": [{"page": 1}], "increment_page": [{"page": 2}]}
ALERTS = {
    "initialize_alerts": [{"total": 2, "current": 0}],
    "increment_alert_index": [{"index": 1}, {"index": 2}],
}
WALKS = [
    *(("banking", flow, {}) for flow in ("initialize_session", "greet", "help", "check_balance")),
    *(("banking", flow, {}) for flow in ("block_card", "request_card", "pay_bill")),
    ("banking", "quick_transfer", {}),
    ("banking", "quick_transfer", {"transfer_confirmed": [NO]}),
    ("banking", "transfer_funds", {"check_transfer_limits": [{"requires_auth": "yes"}]}),
    ("banking", "transfer_funds", {"check_transfer_limits": [{"requires_auth": "no"}]}),
    ("banking", "review_security_alerts", ALERTS),
    ("banking", "check_transactions", {"get_transactions_paginated": [{"has_more": "no"}]}),
    (
        "banking",
        "check_transactions",
        PAGES
        | {"get_transactions_paginated": [{"has_more": "yes"}] * 2}
        | {"view_more_transactions": ["yes", "no"]},
    ),
    ("flight_booking", "book_flight", {}),
    ("rasa", "check_status", {}),
    *(
        (
            "rasa",
            "transfer_money",
            {
                "action_check_sufficient_funds": [{"has_sufficient_funds": True}],
                "final_confirmation": [answer],
            },
        )
        for answer in ("yes", "no")
    ),
    (
        "rasa",
        "transfer_money",
        {"action_check_sufficient_funds": [{"has_sufficient_funds": False}]},
    ),
    ("branching", "booking_flow", {"check_route_availability": [{"status": "available"}]}),
    ("branching", "booking_flow", {"check_route_availability": [{"route_status": "unavailable"}]}),
    ("branching", "booking_flow", {"check_route_availability": [{"route_status": "error"}]}),
]


def sent(place):
    return [json.loads(line) for line in (place.folder / "sent.jsonl").read_text().splitlines()]


def turn(agent, *commands, name="c1", **more):
    return agent.call("dialogue_turn", conversation_id=name, commands=list(commands), **more)


async def test_every_sample_flow_runs_to_its_end_by_every_arm(place):
    async with place.serve("--definitions", shared("corpus/dialogues")) as agent:
        paths = []
        for n, (dialogue, flow, script) in enumerate(WALKS):
            answers = {name: list(values) for name, values in script.items()}
            reply = await turn(agent, {"type": flow}, name=f"c{n}", dialogue=dialogue)
            while waiting := reply["waiting_for"]:
                planned = answers[waiting["name"]].pop(0) if waiting["name"] in answers else None
                if waiting["kind"] == "action":
                    command = result(**planned or dict.fromkeys(waiting["outputs"], "x"))
                elif waiting["kind"] == "slot":
                    command = give(waiting["name"], planned or "42")
                else:
                    command = planned or YES
                reply = await turn(agent, command, name=f"c{n}")
                assert "{" not in "".join(reply["messages"])
            events = place.events(reply["run_id"])
            assert (reply["flow"], of_type(events, "FlowEnded")[-1].how) == (None, "completed")
            assert not any(answers.values())
            paths.append([event.step.split(".")[1] for event in of_type(events, "ActionClosed")])

    library = place.open(definitions=shared("corpus/dialogues")).workspace.library
    steps = {s for each in library.survey().found.values() for s in each.definition.outline.stages}
    assert {event.step for event in of_type(place.events(), "ActionClosed")} == steps
    assert ("verify_security_code" in paths[9], "verify_security_code" in paths[10]) == (
        True,
        False,
    )
    assert [path[3:] for path in paths[-3:]] == [
        ["collect_dates"],
        ["suggest_alternatives", "error_handler"],
        ["error_handler"],
    ]


async def test_a_transfer_interrupted_corrected_and_cut_by_a_restart_executes_once(place):
    (place.folder / "bank.py").write_text(BANK)
    flags = "--definitions", shared("corpus/dialogues/banking"), "--handlers", "bank"
    details = {"iban": "NO93", "transfer_concept": "Rent", "source_account": "checking"}
    async with place.serve(*flags) as agent:
        await turn(agent, start("transfer_funds", beneficiary_name="Ada", amount=50))
        await turn(agent, *(give(slot, value) for slot, value in details.items()))
        await turn(agent, {"type": "check_balance"})
        back = await turn(agent, {"type": "provide_account_type", "value": "savings"})
        assert "900 EUR" in back["messages"][0]
        assert back["waiting_for"] == {"kind": "confirmation", "name": "transfer_confirmed"}
        raised = await turn(agent, correct("amount", 12_000))
        assert raised["waiting_for"] == {"kind": "slot", "name": "security_code"}
    async with place.serve(*flags) as agent:
        assert "12000 EUR" in (await turn(agent, give("security_code", "123456")))["messages"][0]
        done = await turn(agent, YES, request_id="once")
        assert await turn(agent, YES, request_id="once") == done
        await agent.refused("dialogue_turn", conversation_id="c1", commands=[YES])
        await turn(agent, start("transfer_funds", beneficiary_name="Bo", amount=7, **details))
        assert (await turn(agent, NO))["flow"] is None
    assert sent(place) == [12_000]


async def test_a_server_that_dies_inside_a_payment_reports_it_as_unknown(place):
    place.define("till.yml", TILL)
    (place.folder / "till.py").write_text(TILL_HANDLERS)
    async with place.serve("--handlers", "till.py") as agent:
        await turn(agent, start("pay", payee="Bo", amount=1), name="c0")
        await turn(agent, YES, name="c0")
        await turn(agent, start("pay", payee="Ada", amount=20))
        (place.folder / "crash").touch()
        with pytest.raises(MCPError):
            await turn(agent, YES)
    async with place.serve("--handlers", "till.py") as agent:
        waiting = (await turn(agent))["waiting_for"]
        assert waiting["outcome"] == "unknown"
        refusal = await agent.refused("dialogue_turn", conversation_id="c1", commands=[YES])
        assert "unknown" in refusal["message"]
        assert (await turn(agent, result(receipt="R1")))["messages"] == ["Any memo?"]
    assert sent(place)[1:] == [["Ada", 20, waiting["idempotency_key"]]]
