"""An expression that a translator builds has the same value once it is written and read back."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from waypost.adapters.outbound.formats.expressions.compiler import Compiler
from waypost.adapters.outbound.formats.expressions.writing import template
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.core.limits import Limits
from waypost.domain.expressions import tree as t
from waypost.domain.expressions.evaluate import ExpressionError, evaluate, render

NAMES = {"run": {"id": "r"}, "inputs": {"a": "x", "b-c": [1, "x"], "d.e": 0, "1": None}}
BITS = [
    "{",
    "{{",
    "}}",
    "}",
    "$",
    "'",
    '"',
    "\\",
    "\n",
    " ",
    "é",
    "\u2028",
    "inputs.a",
    "'{{'",
    "|",
]
texts = st.lists(st.sampled_from(BITS), max_size=6).map("".join)
reads = st.sampled_from([t.path_to("inputs", key) for key in NAMES["inputs"]])
constants = st.one_of(texts, st.sampled_from([None, True, -1, 0, 1e21, -2.5, [], {"a": {}}]))


def _grown(part):
    pair = st.tuples(part, part)
    return st.one_of(
        st.builds(t.Compare, part, st.sampled_from(["==", "!="]), part),
        st.builds(t.Field, part, part),
        *(st.builds(kind, pair) for kind in (t.And, t.Or, t.ListOf, t.Template)),
        st.builds(t.MapOf, st.tuples(pair)),
        st.builds(t.Not, part),
        st.builds(t.If, part, part, part),
        st.builds(t.Filter, part, st.just("default"), st.tuples(part)),
        st.builds(t.Search, part, st.sampled_from([r"\w", "'", r"\\"])),
    )


nodes = st.recursive(reads | st.builds(t.Constant, constants), _grown, max_leaves=6)


def _read_back(text):
    sources = Sources(Limits(), Path())
    document = sources.document(Path("book.yml"), b"a: 1")
    expression = Compiler(document, frozenset(NAMES), True, (), ()).value(text, "a")
    assert not [each for each in sources.problems if each.severity == "error"], text
    return expression


@settings(max_examples=300)
@given(nodes)
def test_a_value_keeps_its_type(node):
    node = t.ListOf((node,))
    try:
        expected = evaluate(t.Expression("", node), NAMES)
    except ExpressionError:
        return
    assert evaluate(_read_back(template(node, keeps_type=True)), NAMES) == expected


@settings(max_examples=500)
@given(st.lists(texts | reads, max_size=5))
def test_text_stays_text(parts):
    whole = t.Expression("", t.Template(("<", *parts, ">")))
    assert render(_read_back(template(whole.tree)), NAMES) == render(whole, NAMES)
