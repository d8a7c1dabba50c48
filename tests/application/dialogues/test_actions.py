from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from threading import Event

import pytest

from tests.fixtures.dialogues import CANCEL, YES, Talk, awaited, correct, one_flow, result, start
from tests.fixtures.project import of_type
from waypost import InvalidInput, Refused
from waypost.adapters.outbound.handlers import load_handlers

PAY = start("pay", payee="Ada", amount=20)
RETRY = {"type": "retry_action"}


def crash(talk, **options):
    """Stop between the logged intent and the result, as a killed process would."""

    @talk.app.dialogues.action("send")
    def send():
        raise KeyboardInterrupt

    talk(PAY)
    with pytest.raises(KeyboardInterrupt):
        talk(YES, **options)


def test_with_no_handler_the_caller_does_the_work(bare):
    waiting = bare(PAY).waiting_for
    assert (waiting.kind, waiting.name, waiting.inputs) == ("action", "check_limit", {"amount": 20})
    assert bare().waiting_for == waiting
    changed = bare(correct("amount", 30)).waiting_for
    assert changed.idempotency_key != waiting.idempotency_key
    assert "no output 'large'" in bare(result()).warnings[0]


def test_an_action_that_was_handed_out_keeps_its_key_across_a_digression(bare):
    bare(PAY), bare(result(large=False))
    waiting = bare(YES).waiting_for
    assert "too late" in bare(correct("amount", 1)).messages[0]
    bare(start("balance"))
    assert bare(CANCEL).waiting_for == waiting
    assert bare({"type": "action_result", "error": "Declined"}).waiting_for.outcome == "failed"


def test_the_intent_is_durable_before_the_handler_runs(place, talk):
    seen = []
    talk.app.dialogues.action("send")(lambda: seen.append(place.events()[-1]))
    talk(PAY), talk(YES)
    assert (type(seen[0]).__name__, seen[0].action) == ("ActionRequested", "send")


def test_after_a_crash_the_outcome_is_unknown_and_nothing_runs_it_again_unasked(place, talk):
    crash(talk, request_id="r1")
    later = Talk(place.open()).with_handlers()
    for reply in (later(), later(YES, request_id="r1"), later({"type": "help"})):
        assert (reply.status, reply.waiting_for.outcome) == ("outcome_unknown", "unknown")
    for command in (YES, {"type": "send"}, {"type": "restart"}, PAY):
        with pytest.raises(InvalidInput, match="unknown"):
            later(command)
    assert (awaited(later(result(receipt="R7"))), later.sent) == ("memo", [])


def test_a_retry_is_explicit_and_has_the_same_key(talk):
    crash(talk)
    key, keys = talk().waiting_for.idempotency_key, []
    talk.app.dialogues.action("send")(lambda idempotency_key: keys.append(idempotency_key))
    assert (awaited(talk(RETRY)), keys) == ("memo", [key])


@pytest.mark.parametrize(
    ("handler", "error"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: exit(3), "SystemExit"),
        (lambda nobody: {}, "nobody"),
        (lambda: "done", "not a dict"),
        (lambda: {"receipt": "x" * 1_100_000}, "call_bytes"),
    ],
)
def test_a_handler_that_fails_leaves_the_flow_at_its_action(talk, handler, error):
    talk.app.dialogues.action("send")(handler)
    talk(PAY)
    waiting = talk(YES).waiting_for
    assert (waiting.outcome, error in waiting.error) == ("failed", True)
    assert "does not undo" in talk(CANCEL).warnings[0]


def test_a_handler_may_be_async_and_return_dates_and_decimals(talk):
    @talk.app.dialogues.action("fetch")
    async def fetch(**inputs):
        return {"total": f"{inputs['account']} {Decimal('1.10')}", "on": date(2030, 1, 1)}

    assert talk(start("balance", account="a")).messages == ["a: a 1.10."]


def test_a_repeated_request_rebuilds_the_whole_turn_and_runs_nothing(place, talk):
    first = talk(PAY, request_id="r0")
    paid = talk(YES, request_id="r1")
    later = Talk(place.open()).with_handlers()
    assert later(YES, request_id="r1") == paid
    later({"type": "skip_slot"})
    events = later.events
    assert later(dict(reversed(PAY.items())), request_id="r0") == first
    assert (later(YES, request_id="r1"), later.sent, later.events) == (paid, [], events)
    with pytest.raises(Refused, match="other arguments"):
        later(CANCEL, request_id="r1")


def test_of_many_processes_that_pass_on_one_yes_only_one_pays(place, talk):
    talk(PAY)
    rivals = [Talk(place.open()).with_handlers() for _ in range(4)]
    for rival in rivals:
        rival()
    with ThreadPoolExecutor(4) as pool:
        errors = [done.exception() for done in [pool.submit(rival, YES) for rival in rivals]]
    assert sum(len(rival.sent) for rival in rivals) == 1
    assert sum(isinstance(error, InvalidInput) for error in errors) == 3


def test_a_slow_handler_holds_up_only_its_own_conversation(talk):
    entered, release = Event(), Event()
    talk.app.dialogues.action("send")(lambda: (entered.set(), release.wait(60), {})[-1])
    talk(PAY)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(talk, YES)
        assert entered.wait(60)
        looking = pool.submit(talk)
        assert Talk(talk.app, "c2")(start("pay")).flow == "pay"
        release.set()
    assert awaited(looking.result()) == "memo"


def test_a_result_that_arrives_after_the_run_was_finished_is_still_logged(place, talk):
    run_id = talk(PAY).run_id

    @talk.app.dialogues.action("send")
    def send():
        place.open().runs.finish(run_id, "abandoned")

    assert "moved on" in talk(YES).warnings[0]
    assert of_type(talk.events[-2:], "ActionAnswered")


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (None, "there is no file"),
        ("x = (", r"h\.py:1: "),
        ("\nimport nowhere_at_all", r"h\.py:2: ModuleNotFoundError"),
        ("def send(): ...", "neither ACTIONS nor VALIDATORS"),
        ("ACTIONS = {'send': 3}", "names to functions"),
    ],
)
def test_a_module_of_handlers_that_cannot_be_used_says_why(tmp_path, monkeypatch, source, why):
    monkeypatch.syspath_prepend(tmp_path)
    if source:
        (tmp_path / "h.py").write_text(source)
    with pytest.raises(InvalidInput, match=why):
        load_handlers(("h.py",), tmp_path)


def test_the_outputs_of_a_flows_last_action_reach_the_caller(place):
    talk = one_flow(place, "step: book, type: action, call: book, map_outputs: {ref: booking}")
    talk.app.dialogues.action("book")(lambda: {"ref": "B7"})
    reply = talk(start("f"))
    assert (reply.flow, reply.completed) == (None, {"f": {"booking": "B7"}})
    assert ("`completed`" in reply.next, talk().completed) == (True, reply.completed)
    assert talk({"type": "chitchat"}).completed == {}
