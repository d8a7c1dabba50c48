import json
from collections.abc import Mapping
from contextlib import suppress
from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from waypost.domain.expressions import tree as t
from waypost.domain.expressions.evaluate import ExpressionError, evaluate, holds, render
from waypost.domain.expressions.tree import Constant, Expression, path_to, paths


def value(node, **names):
    return evaluate(Expression("", node), names)


class Lazy(Mapping):
    def __init__(self, **values):
        self.held, self.read = values, []

    def __getitem__(self, key):
        self.read.append(key)
        return self.held[key]

    def __iter__(self):
        return iter(self.held)

    def __len__(self):
        return len(self.held)


def test_only_the_keys_that_are_reached_are_looked_up():
    steps = Lazy(a=Lazy(output=1), b=Lazy(output=2))
    either = t.Or((path_to("steps", "a", "output"), path_to("steps", "b", "output")))
    assert value(t.If(either, Constant("yes"), path_to("steps", "b")), steps=steps) == "yes"
    assert steps.read == ["a"]


def test_a_lazy_mapping_that_is_used_as_a_value_becomes_plain():
    result = value(t.ListOf((t.Name("x"),)), x=Lazy(a=(Lazy(b=1),)))
    assert json.dumps(result) == '[{"a": [{"b": 1}]}]'


def test_quoting_touches_the_values_and_not_the_text_around_them():
    template = Expression("", t.Template(("*/", t.Name("x"), t.Name("missing"), t.Name("y"))))
    assert render(template, {"x": "a*", "y": [True]}, "<{}>".format) == "*/<a*><><[true]>"
    assert render(Expression("", t.Name("x")), {"x": "*"}, "<{}>".format) == "<*>"


def test_a_reader_can_search_text_and_ask_for_a_type():
    assert holds(Expression("", t.Search(t.Name("x"), r"(?m)^DONE$")), {"x": "ok\nDONE\n"})
    assert not holds(Expression("", t.Search(t.Name("x"), "DONE")), {})
    assert value(t.Filter(Constant(True), "type")) == "boolean"


def test_a_value_cannot_grow_without_bound():
    doubling = Constant('"')
    for _ in range(60):
        doubling = t.Filter(doubling, "tojson")
    spread = t.Filter(Constant([""] * 100_000), "join", (Constant("x" * 100_000),))
    for node in (doubling, spread):
        with pytest.raises(ExpressionError, match="too large"):
            value(node)


def test_paths_stop_at_a_key_that_is_computed():
    node = t.Field(t.Field(path_to("steps", "a", 0), path_to("inputs", "k")), Constant("x"))
    assert list(paths(Expression("", node))) == [("steps", "a", "0"), ("inputs", "k")]


scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=4)
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=4)


def branches(node):
    some = st.lists(node, max_size=2).map(tuple)
    return st.one_of(
        st.builds(t.Field, node, node),
        st.builds(t.Compare, node, st.sampled_from(get_args(t.Operator)), node),
        st.builds(t.Filter, node, st.sampled_from(get_args(t.FilterName)), some),
        st.builds(t.If, node, node, node),
        st.builds(t.Not, node),
        st.builds(t.Search, node, st.sampled_from(["a", "("])),
        st.builds(t.MapOf, st.tuples(st.tuples(node, node))),
        *(st.builds(kind, some) for kind in (t.ListOf, t.And, t.Or, t.Template)),
    )


@given(st.recursive(st.builds(Constant, values) | st.just(t.Name("x")), branches, max_leaves=6))
def test_any_tree_survives_storage_and_gives_json_or_an_expression_error(node):
    expression = Expression("", node)
    assert msgspec.json.decode(msgspec.json.encode(expression), type=Expression) == expression
    with suppress(ExpressionError):
        json.dumps(evaluate(expression, {"x": [float("nan")]}), allow_nan=False)
