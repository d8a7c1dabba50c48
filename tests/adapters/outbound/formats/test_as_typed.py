"""A file means what its author typed, or its author is told."""

import pytest

from tests.fixtures.surveys import problems, survey


def loaded(place, name):
    return survey(place).found[name].definition


@pytest.mark.parametrize("ids", [["2.1", "2.10", "2.100"], ["7", "007", "0x7", "7e0", "+7", "7_0"]])
def test_step_ids_that_look_like_numbers_stay_as_typed(place, ids):
    steps = [
        f"- {{id: {each}, prompt: Go., on_failure: {{goto: {ids[1]}, max: 02}}}}" for each in ids
    ]
    place.define("book.yml", "\n".join(["steps:", *steps]))
    steps = loaded(place, "book").steps
    assert [step.name for step in steps] == ids
    assert (steps[0].on_failure.goto, steps[0].on_failure.max) == (ids[1], 2)


def test_a_number_is_text_where_text_is_wanted_and_a_number_elsewhere(place):
    text = '{"tags": [3.10], "metadata": {"cost": 2.50}, "steps": [{"id": 1.20, "prompt": "Go."}]}'
    place.define("book.json", text)
    book = loaded(place, "book")
    assert (book.tags, book.metadata, book.steps[0].name) == (("3.10",), {"cost": 2.5}, "1.20")


def test_the_other_kinds_keep_their_numbered_names_too(place):
    place.define("kinds.yml", "action_types: [{name: 4.1, suggested_next: [4.10]}, {name: 4.10}]")
    place.define("talk.yml", "flows: {01: {steps: [{step: 1.10, type: set, slots: {n: 1.50}}]}}")
    place.define(
        "pin.yml",
        "steps: [{id: 1.10, action: PIN, args: 0042}, {id: 1.1, action: BUY, args: 1_000}]",
    )
    assert [each.name for each in loaded(place, "kinds").action_types] == ["4.1", "4.10"]
    [step] = loaded(place, "talk").flows["01"].steps
    assert (step.name, step.values) == ("01.1.10", {"n": 1.5})
    lines = {step.name: step.line for step in loaded(place, "pin").steps}
    assert lines == {"1.10": "PIN 0042", "1.1": "BUY 1000"}


def test_every_unknown_key_on_a_step_gets_a_warning_with_its_line(place):
    place.define(
        "book.yml",
        """\
        steps:
          - id: ship
            prompt: Ship it.
            condition: day != friday
            needs_sign_off: true
            owner:
            verify:
              command: make test
              timeout: 5
            on_failure: {goto: ship, backoff: 2}
            prerequisites: {secrets: [key]}
        """,
    )
    found = sorted((line, severity, text.split("'")[1]) for severity, line, text in problems(place))
    keys = {
        4: "condition",
        5: "needs_sign_off",
        6: "owner",
        9: "timeout",
        10: "backoff",
        11: "secrets",
    }
    assert found == [(line, "warning", key) for line, key in keys.items()]


def test_only_a_step_in_agents_playbooks_form_may_hold_that_tools_unread_keys(place):
    place.define("mini-prompts/a.md", "Do it.")
    place.define(
        "book.yml",
        """\
        phases:
          - steps:
              - {id: a, miniPrompt: a, conditional: true, condition: reviewed}
              - {id: b, prompt: Go., condition: reviewed}
              - {id: c, miniPrompt: a, sign_off: true}
              - {id: d, miniPrompt: a, prompt: Go.}
        """,
    )
    assert [line for _, line, _ in problems(place)] == [4, 5, 6]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_mini_prompt_reads_the_same_with_any_line_ending(place, ending):
    text = "---\ncontext: [ticket]\n---\nRead it.\nThen think.\n"
    place.define("mini-prompts/a.md", "").write_bytes(text.replace("\n", ending).encode())
    place.define("book.yml", "steps: [{id: a, miniPrompt: a}]")
    [step] = loaded(place, "book").steps
    assert (step.needs, step.prompt) == (("ticket",), "Read it.\nThen think.")


@pytest.mark.parametrize("ending", ["\n", "\r"])
@pytest.mark.parametrize(
    ("name", "content", "line", "words"),
    [
        ("a.yml", "name: x\nmode:\xa0advise\n\n\n# Steps\nsteps: []", 2, "no-break space"),
        ("a.yml", "mode:\u202fadvise\n\n\nsteps: []", 1, "U+202F"),
        ("a.yml", "name: x\nmode\uff1aadvise\nsteps: []", 2, "full-width colon"),
        ("a.yml", "steps:\n- {id: a, prompt: x}\n- id:\xa0b", 3, "no-break space"),
        ("a.yml", "steps:\n- id: a\n  prompt: x\n\xa0\xa0approval: required", 4, "no-break space"),
        ("a.yml", "name: x\n\u200bsteps: [{id: a, prompt: x}]", 2, "Remove the zero-width space"),
        ("a.json", '{\n"steps":\xa0[]\n}', 2, "no-break space"),
        ("a.json", "{\n\u201csteps\u201d: []\n}", 2, "curly quote"),
    ],
)
def test_a_character_that_passes_for_a_plain_one_is_named(
    place, ending, name, content, line, words
):
    place.define(name, "").write_bytes(content.replace("\n", ending).encode())
    assert [at for _, at, message in problems(place) if words in message] == [line]


def test_a_no_break_space_in_prose_is_not_blamed(place):
    place.define("a.yml", "name: Vous venez\xa0?\nsteps: [}")
    [(_, line, message)] = problems(place)
    assert (line, "space" in message) == (2, False)


def test_a_no_break_space_in_the_settings_is_named(place):
    config = place.folder / ".waypost/config.toml"
    config.write_text('actor = "kim"\n[limits]\nsteps\xa0= 5\n', "utf-8")
    said = place.cli("runs", code=2).stderr
    assert "line 3" in said and "no-break space" in said
