import pytest

from waypost.adapters.outbound.formats.malformed import Malformed
from waypost.adapters.outbound.formats.syntax import Lines, parse_yaml
from waypost.domain.core.limits import Limits


@pytest.mark.parametrize("text", ["Is it done?", "has_item:Egg", "9:30", "https://a.example/?q=1"])
def test_a_question_mark_or_colon_between_braces_needs_no_quotes(text):
    content = f"steps:\n  - {{id: a}}\n  - {{id: b, prompt: {text}}}\n".encode()
    assert parse_yaml(content, Limits())["steps"][1] == {"id": "b", "prompt": text}
    assert Lines(content, Limits()).of(["steps", 1, "prompt"]) == 3


@pytest.mark.parametrize(
    ("rest", "cause"), [("b: [1}", "Not valid YAML"), ("b: " + "[" * 5_000, "nesting")]
)
def test_a_fault_after_such_a_value_is_named_with_its_own_line(rest, cause):
    with pytest.raises(Malformed, match=cause) as refusal:
        parse_yaml(f"a: {{ask: Done?}}\n{rest}\n".encode(), Limits())
    assert refusal.value.line == 2


@pytest.mark.parametrize("rest", ["b: !!int _", 'b: "\\UFFFFFFFF"', "...\n%YAML 1.3\n---\nb: 1"])
def test_what_the_library_cannot_build_is_malformed(rest):
    with pytest.raises(Malformed, match="Not valid YAML"):
        parse_yaml(f"a: {{ask: Done?}}\n{rest}\n".encode(), Limits())
