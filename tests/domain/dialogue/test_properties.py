"""Random commands, against the till and against random flows."""

from contextlib import suppress
from itertools import count

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.dialogues import CANCEL, NO, TILL, YES, Talk, give, result, start
from tests.fixtures.project import Place
from waypost import InvalidInput, LimitExceeded
from waypost.application.dialogues.revealing import redecide
from waypost.application.eventstore.aggregate import Aggregate
from waypost.domain.dialogue.commands import RecordResult, Turn

NAMES = map(str, count())
PLAIN = ["restart", "help", "clarify", "chitchat", "handoff", "complete_flow", "skip_slot"]
VALUES = st.sampled_from([20, 500, -1, "yes", "Ada", "", True, [1], 1e300])


def turns(flows, slots, likely):
    slot = st.sampled_from(slots)
    command = st.one_of(
        st.sampled_from(likely),
        st.sampled_from([YES, YES, YES, NO, CANCEL, *map(start, flows)]),
        st.builds(give, slot, VALUES),
        st.fixed_dictionaries({"type": st.sampled_from([*PLAIN, "retry_action", "send", "?"])}),
        st.fixed_dictionaries({"type": st.sampled_from(["clear_slot", "deny"]), "slot": slot}),
    )
    single = st.sampled_from(likely).map(lambda one: [one])
    return st.lists(single | st.lists(command, min_size=1, max_size=3), min_size=8, max_size=25)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with Place(tmp_path_factory.mktemp("random")) as place:
        place.define("till.yml", TILL)
        place.app = place.open(limits={"automatic_steps": 30})
        yield place


def assert_replay_is_live(app, run_id):
    """The log folds to the live state, and its stored commands decide the very same events."""
    runs = app.workspace.runs
    if not runs.exists(run_id):
        return
    aggregate, records = runs.history(run_id)
    assert aggregate.state == runs.current(run_id).run
    events = [record.event for record in records]
    decide = redecide(app.workspace.keys.get(run_id), events, app.workspace.limits)
    again, decided = Aggregate.new(run_id, aggregate.state.definition, events[0]), events[:1]
    for record in records:
        if record.call:
            decided += decide(
                again.state, msgspec.json.decode(record.call, type=Turn | RecordResult)
            )
        again.apply(record)
    assert decided == events


@settings(max_examples=60)
@given(
    turns(
        ["pay", "balance"],
        ["payee", "amount", "amount", "pin", "account", "agreed"],
        [start("pay", payee="Ada", amount=20), YES, give("amount", 500), give("pin", 1)],
    )
)
def test_whatever_is_said_only_what_was_shown_and_affirmed_is_paid(project, turns):
    talk = Talk(project.app, next(NAMES)).with_handlers()
    last = talk(dialogue="till")
    for commands in turns:
        talk.sent.clear()
        try:
            reply = talk(*commands, dialogue="till")
        except InvalidInput:
            assert (talk.sent, talk(dialogue="till").slots) == ([], last.slots)
            continue
        for payee, amount in talk.sent:
            assert (YES in commands, last.waiting_for.kind) == (True, "confirmation")
            assert (payee, amount) == (last.slots["payee"], last.slots["amount"])
            assert amount <= 100 or "pin" in last.slots
        assert len(talk.sent) <= 1
        last = reply
    assert_replay_is_live(project.app, last.run_id)


TARGET = st.sampled_from(["s0", "s1", "s2", "s3", "__end__", "continue"])
SLOT = st.sampled_from("xy")
STEP = st.one_of(
    st.fixed_dictionaries({"type": st.just(kind)} | keys, optional={"jump_to": TARGET} | more)
    for kind, keys, more in [
        ("collect", {"slot": SLOT}, {"validator": st.just("odd")}),
        ("collect", {"slot": SLOT}, {}),
        ("confirm", {"message": st.just("{x}?")}, {"on_deny": TARGET, "slot": SLOT}),
        (
            "action",
            {"call": st.sampled_from(["work", "send"])},
            {"map_outputs": st.just({"o": "y"})},
        ),
        ("say", {"message": st.just("{x} {y}")}, {}),
        ("set", {"slots": st.dictionaries(SLOT, st.none() | VALUES, min_size=1)}, {}),
        ("branch", {"slot": SLOT, "cases": st.fixed_dictionaries({"yes": TARGET})}, {}),
        ("while", {"condition": st.just("x != 20"), "do": st.just(["s3"])}, {}),
        ("call", {"target": st.sampled_from("fg")}, {}),
        ("link", {"target": st.sampled_from("fg")}, {}),
    ]
)
FLOW = st.lists(STEP, min_size=4, max_size=4).map(
    lambda steps: {"steps": [step | {"step": f"s{n}"} for n, step in enumerate(steps)]}
)


@settings(max_examples=80)
@given(FLOW, FLOW, turns("fg", "xy", [start("f"), YES, give("x", 20), give("y", 1), result(o=1)]))
def test_no_flow_and_no_commands_crash_or_hang_and_replay_equals_live_state(project, f, g, turns):
    project.define("random.json", {"flows": {"f": f, "g": g}})
    app = project.app
    if app.workspace.library.get("random") is None:
        return
    app.dialogues.action("work")(lambda: {"o": "yes"})
    app.dialogues.validator("odd")(lambda value: value != 500)
    talk = Talk(app, next(NAMES))
    for commands in turns:
        with suppress(InvalidInput, LimitExceeded):
            reply = talk(*commands, dialogue="random")
            assert reply.waiting_for or reply.status in ("idle", "handed_off")
    assert_replay_is_live(app, talk(dialogue="random").run_id)
