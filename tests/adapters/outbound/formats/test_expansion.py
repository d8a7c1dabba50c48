"""Small files that would grow into a large definition."""

import tracemalloc

import pytest

from tests.fixtures.surveys import problems, survey

TEXT, MANY = "word " * 20_000 + "\n", range(600)


def shared_prompt(place):
    place.define("mini-prompts/p.md", TEXT)
    place.define("big.json", {"steps": [{"id": f"s{n}", "miniPrompt": "p"} for n in MANY]})


def notice_at_every_phase(place):
    phases = [{"phase": f"p{n}", "steps": [{"id": f"s{n}", "prompt": "Go."}]} for n in MANY]
    notice = {"trigger": "phase_completion", "message": TEXT}
    place.define("big.json", {"phases": phases, "notifications": [notice]})


def behavior_with_many_actions(place):
    actions = {"actions": [{"name": f"a{n}"} for n in MANY]}
    place.define("big/bot_config.json", {"behaviors": ["b"]})
    place.define(
        "big/behaviors/b/behavior.json", {"instructions": TEXT, "actions_workflow": actions}
    )


def slot_asked_for_often(place):
    steps = [{"step": f"s{n}", "type": "collect", "slot": "x"} for n in MANY]
    place.define("big.json", {"slots": {"x": {"prompt": TEXT}}, "flows": {"f": {"steps": steps}}})


def routine_chained_often(place):
    place.define("link.json", {"steps": [{"action": "PING", "description": TEXT}]})
    place.define("big.json", {"chain": ["link.json" for _ in MANY]})


@pytest.mark.parametrize(
    "write",
    [
        shared_prompt,
        notice_at_every_phase,
        behavior_with_many_actions,
        slot_asked_for_often,
        routine_chained_often,
    ],
)
def test_shared_text_counts_at_each_use_and_is_refused_before_it_is_built(place, write):
    write(place)
    place.define("small.yml", "steps: [{id: a, prompt: Go.}]")
    assert "small" in survey(place, expanded_bytes=1_000_000).found
    tracemalloc.start()
    [(severity, _, message)] = problems(place, expanded_bytes=1_000_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (severity, "'expanded_bytes'" in message) == ("error", True)
    assert peak < len(TEXT) * len(MANY) / 5


@pytest.mark.parametrize("name", ["book.yml", "book.json"])
def test_keys_and_values_are_counted_alike_in_yaml_and_json(place, name):
    place.define(name, {"steps": [{"id": "a", "prompt": "Go."}], "tags": [1.5] * 90})
    assert problems(place, definition_values=100) == []
    assert "'definition_values'" in problems(place, definition_values=99)[0][2]


def test_a_large_file_that_needs_the_slow_parser_is_told_to_use_quotes(place):
    place.define("book.yml", f"tags: [{'a, ' * 200}]\nsteps: [{{id: a, prompt: Done?}}]")
    assert problems(place) == []
    [(_, line, message)] = problems(place, definition_values=1_000)
    assert (line, "quote text" in message) == (2, True)


def test_a_flood_of_warnings_is_cut_and_hides_no_error(place):
    keys = {f"k{n}": 1 for n in range(1_200)}
    place.define("book.json", {"steps": [{"id": "END", "prompt": "Go.", **keys}]})
    *warnings, cut, error = problems(place)
    assert (len(warnings), "first 1,000" in cut[2], error[0]) == (1_000, True, "error")
