import codecs
import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tests.fixtures.dialogues import TILL, one_flow
from tests.fixtures.project import shared
from waypost.adapters.outbound.formats.dialogues.conditions import (
    BadExpression,
    parse_case,
    parse_expression,
)
from waypost.domain.dialogue.expressions import Expression, holds

FLOW = "flows: {%s: {steps: [{step: s, type: collect, slot: x}]}}"
SLOTS = "slots: {x: {type: %s}}"


def survey(place, **settings):
    return place.open(**settings).workspace.library.survey()


def test_the_samples_read_with_their_counts_and_only_the_shared_names_are_warned_of(place):
    found = survey(place, definitions=shared("corpus/dialogues"))
    outlines = {name: each.definition.outline for name, each in found.found.items()}
    assert {name: (o.stage_count, len(o.stages)) for name, o in outlines.items()} == {
        "banking": (11, 65),
        "branching": (1, 6),
        "flight_booking": (1, 5),
        "rasa": (2, 12),
    }
    assert [p.message.split()[0] for p in found.problems] == [
        "'block_card'",
        "'pay_bill'",
        "'pattern_chitchat'",
        "'pattern_search'",
    ]


def test_a_folder_of_parts_merges_under_its_name_and_the_later_file_wins(place):
    place.define("shop/1.yaml", SLOTS % "date")
    place.define("shop/2.yml", SLOTS % "integer")
    place.define("shop/3.yaml", FLOW % "buy")
    place.define("shop/4.yaml", FLOW % "sell")
    place.define("shop/5.yaml", "# nothing yet")
    found = survey(place).found
    flows = found["shop"].definition.flows
    assert (list(found), list(flows)) == (["shop"], ["buy", "sell"])
    assert flows["buy"].slots["x"].type == "integer"


def test_files_stand_alone_in_the_projects_own_folder_and_beside_other_yaml(place):
    place.define("a.yaml", FLOW % "buy")
    place.define("soni.yaml", FLOW % "sell")
    place.define("mixed/c.yaml", FLOW % "lend")
    place.define("mixed/ci.yaml", "jobs: {test: {}}")
    place.define("mixed/rasa.yml", "flows: {f: {description: x, steps: [{collect: x}]}}")
    found = survey(place)
    assert (sorted(found.found), found.problems) == (["a", "c", "soni"], [])


def test_a_main_file_is_used_alone(place):
    place.define("shop/soni.yaml", FLOW % "buy")
    place.define("shop/config.yaml", FLOW % "sell")
    found = survey(place).found
    assert {name: list(each.definition.flows) for name, each in found.items()} == {"shop": ["buy"]}


def test_a_broken_part_stops_its_own_dialogue_and_no_other(place):
    broken = place.define("shop/1.yaml", "slots:\n  x: {validator: [\n")
    place.define("shop/2.yaml", FLOW % "buy")
    place.define("other/good.yaml", FLOW % "sell")
    place.define("other/junk.yaml", "a: [")
    library = place.open().workspace.library
    assert list(library.survey().found) == ["good"]
    assert str(broken) in [problem.path for problem in library.survey().problems]
    broken.write_text(SLOTS % "date")
    assert library.get("shop").flows["buy"].slots["x"].type == "date"


@pytest.mark.parametrize(
    ("step", "severity", "message"),
    [
        ("type: say, message: x, jump_to: frist", "error", "Did you mean 'first'?"),
        ("type: branch, slot: x, cases: {a: nowhere}", "error", "no step of 'f'"),
        ("type: branch, slot: x, cases: {'>=': first}", "error", "followed by a value"),
        ("type: branch, cases: {a: first}", "error", "`slot` or `input` or `evaluate`"),
        ("type: confirm, on_deny: nowhere", "error", "'nowhere'"),
        ("type: call, target: g", "error", "no flow"),
        ("type: set, condition: x = 1, slots: {y: 1}", "error", "write =="),
        ("type: set, condition: \"__import__('os')\", slots: {y: 1}", "error", "character 11"),
        ("type: action, call: pay, condition: x", "error", "Only `set` and `while`"),
        ("type: while, condition: x <, do: [first]", "error", "ends too soon"),
        ("type: while, condition: x, do: [nowhere]", "error", "no step"),
        ("type: while, condition: x, do: [s]", "error", "already part of a loop"),
        ("type: collect", "error", "needs `slot`"),
        ("type: shout", "error", "'collect'"),
        ("message: x", "error", "needs `type`"),
        ("type: say, message: '{y}'", "warning", "nothing in 'f' fills"),
        ("type: confirm, on_dney: first", "warning", "Did you mean 'on_deny'?"),
        ("type: action, call: f", "warning", "both a flow and an action"),
    ],
)
def test_check_names_the_cause_and_the_line(place, step, severity, message):
    talk = one_flow(place, f"step: first, type: collect, slot: x\nstep: s, {step}")
    found = talk.app.workspace.library.survey()
    (problem,) = found.problems
    assert (problem.severity, bool(found.found)) == (severity, severity == "warning")
    assert message in problem.message
    assert problem.line == (2 if "both" in message else 5)


def test_check_finds_unreachable_steps_and_a_no_that_still_pays(place):
    one_flow(
        place,
        """step: a, type: confirm, on_confirm: c, on_deny: b
        step: b, type: say, message: Cancelled
        step: c, type: action, call: pay, jump_to: __end__
        step: d, type: say, message: lost""",
    )
    assert [(problem.line, problem.message) for problem in survey(place).problems] == [
        (4, "A no to 'a' still leads to 'pay', as a yes does."),
        (7, "The step 'd' is unreachable."),
    ]


def test_a_file_saved_another_way_is_the_same_dialogue(place):
    place.define("a/soni.yaml", TILL)
    saved = place.define("b/soni.yaml", "")
    text = TILL.replace("steps:", "Process:").replace("type: say", "Type: SAY")
    saved.write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    place.define("c.json", json.dumps(YAML(typ="safe").load(TILL)))
    first, *others = [each.definition.flows for each in survey(place).found.values()]
    assert others == [first, first]


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("n >= 10 and n < 10.5", True),
        ("digits > 9", True),
        ("digits == n", True),
        ("digits == '010'", False),
        ("unset < 5 OR unset >= 5", False),
        ("unset == null AND word != null", True),
        ("word > 5", False),
        ("word == 'a or b'", False),
        ("day < '2030-02-01'", True),
        ("flag == 'no' and flag == FALSE and not flag", True),
        ("n == true", False),
        ("n Or unset aNd unset", True),
        ("(n or unset) and unset", False),
        ("order or android or nothing", False),
    ],
)
def test_what_an_expression_means(text, truth):
    slots = {"n": 10, "digits": "10", "word": "tea", "flag": False, "day": "2030-01-31"}
    assert holds(parse_expression(text, 64), slots.get) is truth


@pytest.mark.parametrize(
    "text", ["not " * 2_000 + "a", "(a or " * 999 + "a" + ")" * 999, "a" * 10**6]
)
def test_a_huge_expression_is_refused(text):
    with pytest.raises(BadExpression, match=r"nesting|longer"):
        parse_expression(text, 64)


WORDS = [
    "a",
    "b",
    "and",
    "OR",
    "not",
    "(",
    ")",
    "==",
    "<",
    ">=",
    "=",
    "1",
    "-2.5",
    "'x'",
    '"',
    "null",
]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.none())


@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), VALUES, VALUES)
def test_any_text_is_refused_or_can_be_stored_and_evaluated(text, a, b):
    with suppress(BadExpression):
        assert parse_case(text, 0).matches(a) in (True, False)
    with suppress(BadExpression):
        expression = parse_expression(text, 64)
        assert msgspec.json.decode(msgspec.json.encode(expression), type=Expression) == expression
        assert holds(expression, {"a": a, "b": b}.get) in (True, False)


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "a < b", "a == 1", "b >= -1", "a != b"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["and", "or"]), inner).map(" ".join)
        | inner.map("({})".format)
        | inner.map("not {}".format)
    ),
    max_leaves=8,
)


@given(FORMULAS, st.integers(-2, 2), st.integers(-2, 2))
def test_logic_over_numbers_agrees_with_python(text, a, b):
    slots = {"a": a, "b": b}
    assert holds(parse_expression(text, 64), slots.get) == bool(eval(text, {}, slots))
