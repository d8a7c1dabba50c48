import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waypost.adapters.outbound.agents import jsonc

KEYS = st.sampled_from(["a", "b", "//", 'é"', "/*"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES), st.lists(KEYS, min_size=1, max_size=3), VALUES, st.booleans())
def test_putting_a_value_changes_that_value_and_nothing_else(document, keys, value, indented):
    inner = document
    for key in keys[:-1]:
        if not isinstance(inner.get(key, {}), dict):
            del inner[key]
        inner = inner.get(key, {})
    text = json.dumps(document, indent=4 if indented else None)
    inner = document
    for key in keys[:-1]:
        inner = inner.setdefault(key, {})
    inner[keys[-1]] = value
    assert json.loads(jsonc.put(text, keys, value)) == document


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "b": 2\n}\n'),
        ("// none yet", '// none yet\n{\n  "b": 2\n}\n'),
        ("{ // none, yet\n}", '{ // none, yet\n  "b": 2\n}'),
        ('{\n "a": 1 // one, only\n}', '{\n "a": 1, // one, only\n "b": 2\n}'),
        ('{\n "a": [1,] /* } */,\n}', '{\n "a": [1,] /* } */,\n "b": 2\n}'),
        ('{"b": 0, "b": /* last wins */ 1}', '{"b": 0, "b": /* last wins */ 2}'),
    ],
)
def test_comments_and_trailing_commas_stay_where_they_are(before, after):
    assert jsonc.put(before, ["b"], 2) == after


@pytest.mark.parametrize("text", ['{\n"a": }', '{\n"a": 1', '{\n"a": "\\q"}', "{}\n{}", "{\n/* a"])
def test_an_error_gives_its_line(text):
    with pytest.raises(json.JSONDecodeError) as caught:
        jsonc.loads(text)
    assert caught.value.lineno == 2


def test_values_put_into_a_file_of_one_line_line_up():
    text = jsonc.put('{"servers": {}}', ["servers", "new", "a"], 1)
    text = jsonc.put(text, ["servers", "new", "b"], 2)
    assert '\n    "new": {\n      "a": 1,\n      "b": 2\n    }\n' in text
