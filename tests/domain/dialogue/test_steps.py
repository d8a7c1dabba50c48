import pytest

from tests.fixtures.dialogues import NO, YES, awaited, correct, give, one_flow, result, start
from tests.fixtures.project import of_type
from waypost import InvalidInput, LimitExceeded

INNER = """\
  inner:
    steps:
      - {step: ask, type: confirm, message: "Sure?"%s}
      - {step: bye, type: say, message: inner done}
"""


def test_a_filled_slot_is_skipped_even_if_it_is_zero_or_false(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: n
        step: b, type: collect, slot: ok
        step: c, type: say, message: '{n} {{ok}} {nobody}'""",
    )
    assert talk(start("f", n=0, ok=False)).messages == ["0 no {nobody}"]
    assert [skip.step for skip in of_type(talk.events, "StepSkipped")] == ["f.a", "f.b"]


def test_a_value_is_never_read_as_a_template(place):
    talk = one_flow(
        place,
        """step: s, type: set, slots: {secret: hidden}
        step: a, type: collect, slot: name
        step: c, type: say, message: 'Hi {name}'""",
    )
    assert talk(start("f", name="{secret}")).messages == ["Hi {secret}"]


@pytest.mark.parametrize(
    ("kind", "bad", "good", "kept"),
    [
        ("integer", 1.5, " 12 ", 12),
        ("integer", True, 3.0, 3),
        ("float", "1,234", "12.50", 12.5),
        ("number", "nan", 0, 0),
        ("boolean", "maybe", "No", False),
        ("date", "01/02/2030", "2030-02-01", "2030-02-01"),
        ("string", "  ", 1234, "1234"),
        ("string", ["a"], "007", "007"),
    ],
)
def test_a_value_of_the_wrong_type_is_asked_for_again(place, kind, bad, good, kept):
    steps = "step: a, type: collect, slot: x, message: 'X?'\nstep: b, type: collect, slot: y"
    talk = one_flow(place, steps, f"slots: {{x: {{type: {kind}}}}}")
    refused = talk(start("f", x=bad))
    assert (refused.slots, refused.messages[1:]) == ({}, ["X?"])
    assert talk(give("x", good)).slots == {"x": kept}


@pytest.mark.parametrize(
    ("value", "arm"),
    [(75, "big"), ("50", "big"), ("gold", "gold"), ("Gold", "other"), (0, "none"), (3, "other")],
)
def test_the_first_matching_case_wins_and_default_comes_last(place, value, arm):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: x
        step: b, type: branch, input: x, cases: {default: other, '>=50': big, gold: jump_to_gold, false: none}
        step: big, type: say, message: big, jump_to: __end__
        step: gold, type: say, message: gold, jump_to: __end_flow__
        step: none, type: say, message: none, jump_to: __end__
        step: other, type: say, message: other""",  # noqa: E501
    )
    assert talk(start("f", x=value)).messages == [arm]


def test_steps_fall_through_from_one_arm_into_the_next_and_past_a_branch_with_no_match(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: x
        step: b, type: branch, evaluate: 'x > 1 AND x < 4', cases: {true: two}
        step: one, type: say, message: one
        step: two, type: say, message: two""",
    )
    assert talk(start("f", x=9)).messages == ["one", "two"]
    assert talk(start("f", x=2)).messages == ["two"]


def test_set_applies_in_order_keeps_types_and_obeys_its_condition(place):
    talk = one_flow(
        place,
        """step: a, type: set, slots: {n: 2, copy: '{n}', text: 'n={copy}', gone: 1}
        step: b, type: set, condition: 'n == 3', slots: {n: 9}
        step: c, type: set, condition: 'n == copy', slots: {gone: null}
        step: d, type: collect, slot: x""",
    )
    assert talk(start("f")).slots == {"n": 2, "copy": 2, "text": "n=2"}


def test_a_backward_jump_asks_again_only_for_slots_in_its_range(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: shop
        step: b, type: collect, slot: item
        step: c, type: collect, slot: more
        step: d, type: branch, slot: more, cases: {'yes': b, 'no': continue}
        step: e, type: say, message: '{item} at {shop}'""",
    )
    talk(start("f", shop="Oslo", item="tea"))
    again = talk(YES)
    assert (awaited(again), again.slots) == ("item", {"shop": "Oslo"})
    talk(give("item", "jam"))
    assert talk(NO).messages == ["jam at Oslo"]


def test_each_pass_of_a_loop_asks_again_but_its_test_sees_the_last_answer(place):
    talk = one_flow(
        place,
        """step: first, type: set, slots: {more: 'yes'}
        step: loop, type: while, condition: more == 'yes', do: [item, echo, more]
        step: item, type: collect, slot: item
        step: more, type: collect, slot: more
        step: echo, type: say, message: 'Added {item}'
        step: end, type: say, message: Bye""",
    )
    assert talk(start("f", item="tea")).messages == ["Added tea", "What is the more?"]
    assert awaited(talk(give("more", "yes"))) == "item"
    assert talk(give("item", "jam")).messages[0] == "Added jam"
    assert talk(give("more", "no")).messages == ["Bye"]


def test_inline_loops_nest_and_run_their_actions_on_every_pass(place):
    place.define(
        "grid.yml",
        """
        flows:
          f:
            steps:
              - {step: init, type: set, slots: {i: 0}}
              - step: rows
                type: while
                condition: i < 2
                exit_to: end
                do:
                  - {step: reset, type: set, slots: {j: 0}}
                  - step: cells
                    type: while
                    condition: j < 2
                    do:
                      - {step: show, type: say, message: "{i}{j}"}
                      - {step: right, type: action, call: next_j, map_outputs: {n: j}}
                  - {step: down, type: action, call: next_i, map_outputs: {n: i}}
              - {step: never, type: say, message: never}
              - {step: end, type: say, message: end}
        """,
    )
    dialogues = place.open().dialogues
    dialogues.action("next_i")(lambda i: {"n": i + 1})
    dialogues.action("next_j")(lambda j: {"n": j + 1})
    assert dialogues.turn("c", [start("f")]).messages == ["00", "01", "10", "11", "end"]


@pytest.mark.parametrize(("kind", "after"), [("call", ["back"]), ("link", [])])
def test_call_comes_back_and_link_does_not(place, kind, after):
    steps = f"step: a, type: {kind}, target: inner\nstep: b, type: say, message: back"
    talk = one_flow(place, steps, INNER % "")
    assert talk(start("f")).flow == "inner"
    assert talk(YES).messages == ["inner done", *after]


@pytest.mark.parametrize("on_deny", ["", ", on_deny: __end__", ", on_deny: bye"])
def test_a_no_in_a_called_flow_never_reaches_the_callers_action(place, on_deny):
    steps = "step: a, type: call, target: inner\nstep: b, type: action, call: pay"
    talk = one_flow(place, steps, INNER % on_deny)
    talk(start("f"))
    assert talk(NO).flow is None
    assert not of_type(talk.events, "ActionRequested")


def test_a_yes_in_a_called_flow_counts_for_the_callers_action(place):
    steps = """step: n, type: collect, slot: n
        step: a, type: call, target: inner
        step: b, type: action, call: pay
        step: c, type: collect, slot: rating"""
    talk = one_flow(place, steps, INNER % "")
    talk(start("f", n=1)), talk(YES), talk(result())
    assert "too late" in talk(correct("n", 2)).messages[0]


def test_correcting_the_callers_slot_from_a_called_flow_makes_the_call_again(place):
    steps = """step: n, type: collect, slot: n
        step: a, type: call, target: inner
        step: b, type: action, call: pay
        step: c, type: collect, slot: rating"""
    talk = one_flow(place, steps, INNER % "")
    talk(start("f", n=1))
    with pytest.raises(InvalidInput, match="once 'inner' has ended"):
        talk(give("rating", 5))
    assert talk(correct("n", 2), YES).messages == ["Sure?"]
    assert talk(give("n", 2), YES).waiting_for.inputs == {"n": 2}


def test_a_confirmation_goes_where_its_targets_say(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: x
        step: b, type: confirm, slot: ok, message: '{x}?', on_confirm: d, on_deny: a
        step: c, type: say, message: never
        step: d, type: say, message: '{x} {ok}'""",
    )
    talk(start("f", x=1))
    assert talk(NO).slots == {}
    talk(give("x", 2))
    assert talk(YES).messages == ["2 yes"]


@pytest.mark.parametrize(
    ("steps", "limit"),
    [
        ("step: a, type: say, message: again, jump_to: a", "automatic_steps"),
        ("step: a, type: action, call: spin, jump_to: a", "automatic_steps"),
        ("step: a, type: link, target: f", "automatic_steps"),
        ("step: a, type: call, target: f", "nesting"),
        ("step: a, type: set, slots: {x: '{x}{x}{x}{x}ab'}, jump_to: a", "call_bytes"),
    ],
)
def test_a_flow_that_runs_away_is_stopped_and_the_limit_named(place, steps, limit):
    talk = one_flow(place, steps, limits={"automatic_steps": 70})
    talk.app.dialogues.action("spin")(lambda: None)
    with pytest.raises(LimitExceeded, match=limit):
        talk(start("f"))
    assert talk().status == "idle"


def test_outputs_are_kept_under_mapped_and_declared_names_but_never_over_a_users_slot(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: amount
        step: b, type: action, call: quote, map_outputs: {amount: fee, eta: days}
        step: c, type: collect, slot: x""",
        "actions: {quote: {inputs: [amount], outputs: [amount, eta, route]}}",
    )
    talk(start("f", amount=100))
    reply = talk(result(amount=2, eta=3, route="sea", x="smuggled"))
    assert reply.slots == {"amount": 100, "fee": 2, "days": 3, "eta": 3, "route": "sea"}


def test_an_undeclared_action_gets_every_slot_and_fills_what_the_flow_goes_on_to_use(place):
    talk = one_flow(
        place,
        """step: a, type: collect, slot: city
        step: b, type: action, call: weather
        step: c, type: say, message: '{sky} in {city}'""",
    )
    assert talk(start("f", city="Oslo")).waiting_for.inputs == {"city": "Oslo"}
    assert talk(result(sky="Rain", city="Rome")).messages == ["Rain in Oslo"]


def test_a_flows_own_prompt_for_a_slot_wins_over_the_dialogues(place):
    rest = "    slots: [{name: city, prompt: Whither}]\nslots: {city: {prompt: Where}}"
    assert one_flow(place, "step: ask, type: collect, slot: city", rest)(start("f")).messages == [
        "Whither"
    ]
