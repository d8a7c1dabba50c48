from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waypost import InvalidInput
from waypost.domain.routine.conditions import FORMS, holds, read_condition

STATE = {
    "player": {
        "location": {"x": 100, "y": 200, "plane": 1},
        "isMoving": False,
        "inventory": {"used": 2, "items": [{"name": "Clay mug"}, None, "Iron ore x3"]},
    },
    "dialogue": {"open": True},
    "tutorial": {"progress": 40},
    "vars": {"varps": {"281": 7}, "varbits": {"9": 0}},
    "skills": {"mining": {"level": 15}, "smithing": {"level": 11}},
}
PAIRS = [
    ("location:103,197", "location:104,200"),
    ("plane:1", "plane:0"),
    ("has_item:clay MUG", "has_item:Clay"),
    ("has_item:Iron ore", "no_item:Iron ore"),
    ("no_item:Egg", "no_item:Clay mug"),
    ("inventory_count:2", "inventory_count:3"),
    ("inventory_count:<=2", "inventory_count:<2"),
    ("inventory_count:>=2", "inventory_count:>2"),
    ("dialogue", "no_dialogue"),
    ("idle", "inventory_full"),
    ("tutorial_progress:>=40", "tutorial_progress:>40"),
    ("varp:281:==7", "varp:282:==7"),
    ("varbit:9:0", "varbit:9:>0"),
    ("mining_level:15", "mining_level:16"),
    ("skill_diff:mining-smithing:>=4", "skill_diff:smithing-mining:>-4"),
    (" Location : 100 , 200 ", "Inventory_Count: >= 3"),
]


@pytest.mark.parametrize(("true", "false"), PAIRS)
def test_each_condition_reads_its_part_of_the_state(true, false):
    assert holds(true, STATE)
    assert not holds(false, STATE)


def test_only_the_negative_conditions_hold_in_an_empty_state():
    holding = {text for pair in PAIRS for text in pair if holds(text, {})}
    assert all(text.startswith(("no_", "inventory_count:<")) for text in holding)
    assert holds("inventory_full", {"player": {"inventory": {"used": 28}}})


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("has_itme:Egg", "has_item:Name"),
        ("location:12", "location:X,Y"),
        ("inventory_count:=>3", "after <=, >=, < or >"),
        ("mining_level:high", "SKILL_level:N"),
        ("no_item_in_bank:Egg", "does not show the bank"),
        ("__import__('os')", "Known: "),
        ("plane:" + "9" * 5_000, "plane:N"),
    ],
)
def test_a_wrong_condition_is_refused_with_the_form_that_would_work(text, advice):
    with pytest.raises(InvalidInput) as refusal:
        read_condition(text)
    assert advice in refusal.value.message
    assert len(refusal.value.message) < 600


WORDS = [form.partition(":")[0] for form in FORMS] + [*":,-<>= ", "==", "7", "-3", "٣", "mining"]
texts = st.text() | st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=8).map("".join)
scalars = st.none() | st.booleans() | st.floats() | st.integers() | st.just(10**400) | st.text()
junk = st.recursive(
    scalars, lambda x: st.lists(x) | st.dictionaries(st.just("name"), x), max_leaves=4
)


def damaged(value):
    if not isinstance(value, dict):
        return st.just(value) | junk
    return st.fixed_dictionaries({key: damaged(item) for key, item in value.items()}) | junk


@settings(max_examples=150)
@given(texts)
def test_any_text_is_a_condition_or_gets_a_clear_refusal(text):
    with suppress(InvalidInput):
        assert holds(text, STATE) in (True, False)


@settings(max_examples=100)
@given(damaged(STATE))
def test_any_state_gives_an_answer_and_opposites_never_agree(state):
    assert {holds(text, state) for pair in PAIRS for text in pair} <= {True, False}
    assert holds("has_item:Clay mug", state) != holds("no_item:Clay mug", state)
    assert holds("dialogue", state) != holds("no_dialogue", state)
