import json
import os

import pytest

from tests.fixtures.bots import write_bot
from tests.fixtures.playbooks import define, step
from tests.fixtures.surveys import problems, survey

CLEAN = """\
name: Tidy up
steps:
  - id: sweep
    prompt: |
      Sweep the floor.
      Don't miss the café corner.
  - {id: mop, prompt: Mop it., required: false}
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n{CLEAN}\n\n---\n".encode(),
        CLEAN.replace("steps:", "Steps:").replace("id:", "ID:").replace("false", "False").encode(),
        CLEAN.replace("required: false", "required: no, outputs: ").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(place, saved):
    path = place.define("tidy.yml", CLEAN)
    clean = survey(place).found["tidy"].definition
    path.write_bytes(saved)
    assert (survey(place).found["tidy"].definition, problems(place)) == (clean, [])


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("steps:\n  - id: a\n   prompt: [", 3, "Not valid YAML"),
        ("steps:\n  - {id: a, prompt: x}\n  - {prompt: y}", 3, "steps.1.id: this key is required"),
        ("steps:\n  - {id: a, prompt: x}\n  - {id: a, prompt: y}", 3, "appears twice"),
        ("steps:\n  - id: a\n    prompt: x\n    on_failure: {goto: b}", 4, "no step"),
        ("steps:\n  - id: a\n    prompt: x\n    approval: maybe", 4, "'required' or 'none'"),
        ("steps:\n  - id: a\n    prompt: x\n    verify: {files: [../x]}", 4, "outside the project"),
        ("steps:\n  - {id: a, prompt: x}\nsteps: []", 3, "duplicate key"),
        ("```yaml\nsteps: []\n```", 1, "code fence"),
        ("steps:\n\t- id: a", 2, "not tabs"),
        ("name:\xa0x\nsteps: []", 1, "no-break space"),
        ("name: x\nsteps: [{id: a, prompt: caf\udce9}]", 2, "not UTF-8"),
    ],
)
def test_a_broken_file_names_its_line_and_hides_no_other(place, content, line, words):
    place.define("good.yml", CLEAN)
    (place.definitions / "bad.yml").write_bytes(content.encode(errors="surrogateescape"))
    [(severity, at, message)] = problems(place)
    assert (severity, at) == ("error", line)
    assert words in message
    assert list(survey(place).found) == ["good"]


def test_doubtful_things_are_warnings(place):
    place.define(
        "book.yml",
        """\
        phases:
          - phase: one
            steps:
              - {id: a, prompt: x, dependencies: [b, nobody]}
              - {id: b, miniPrompt: nowhere/at-all}
              - {id: c, prompt: x, aproval: required, color: red}
        """,
    )
    found = sorted(problems(place))
    assert [(severity, line) for severity, line, _ in found] == [
        ("warning", n) for n in (4, 4, 5, 6, 6)
    ]
    assert "Did you mean 'approval'" in found[-2][2]
    assert "book" in survey(place).found


def test_a_well_formed_file_of_no_known_kind_is_passed_over(place):
    place.define("ci.yml", "steps:\n  - {name: Build, run: make}\n")
    place.define("list.json", [1, 2])
    place.define("empty.yaml", "")
    assert (survey(place).found, problems(place)) == ({}, [])


def test_mini_prompts_are_found_by_path_then_by_id_and_never_outside(place):
    place.define(
        "mini-prompts/dev/plan.md", "---\ncontext: [goal]\nskip_conditions: tiny\n---\n# Plan\n"
    )
    place.define("mini-prompts/qa/check.md", "# Check")
    place.define("secret.md", "The password")
    steps = [
        {"id": "a", "miniPrompt": "dev/plan"},
        {"id": "check", "miniPrompt": "moved"},
        {"id": "c", "miniPrompt": "../secret"},
    ]
    place.define(
        "workflows/book.json", {"phases": [{"phase": "p", "required": False, "steps": steps}]}
    )
    plan, check, outside = survey(place).found["book"].definition.steps
    assert (plan.prompt, plan.needs, plan.skip_flags, plan.required) == (
        "# Plan",
        ("goal",),
        ("tiny",),
        False,
    )
    assert check.prompt == "# Check"
    assert "password" not in outside.prompt


LAUGHS = "a0: &a0 [lol, lol]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)
LADDER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 70))


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("big.yml", "#" * 5_000_001, "definition_bytes"),
        ("laughs.yml", LAUGHS, "definition_values"),
        ("echoes.yml", f"a: &a {'x' * 9_000}\nb: [{'*a,' * 600}]", "definition_bytes"),
        ("deep.yml", "[" * 100_000, "nesting"),
        ("ladder.yml", LADDER, "nesting"),
        ("loop.yml", "&a [*a]", "nesting"),
        ("deep.json", "[" * 65 + "]" * 65, "nesting"),
        ("deeper.json", "[" * 100_000, "nesting"),
        ("long.json", json.dumps({"steps": [step(f"s{n}") for n in range(10_001)]}), "steps"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused_by_the_limits_name(place, name, content, limit):
    place.define(name, content)
    [(severity, _, message)] = problems(place)
    assert severity == "error"
    assert f"'{limit}'" in message


def test_a_cached_parse_is_dropped_when_any_of_its_files_changes(place):
    prompt = place.define("mini-prompts/a.md", "First")
    place.define("book.json", {"steps": [{"id": "a", "miniPrompt": "a"}]})
    assert place.open().workspace.library.get("book").steps[0].prompt == "First"
    assert (place.folder / ".waypost/parsed.cache").exists()
    written = prompt.stat().st_mtime_ns
    prompt.write_text("Later")
    os.utime(prompt, ns=(written, written + 1))
    assert place.open().workspace.library.get("book").steps[0].prompt == "Later"


def test_two_definitions_cannot_share_a_name(place):
    define(place, "a", name="one/book")
    define(place, "b", name="two/book")
    assert "is taken by" in problems(place)[0][2]


def test_a_prompt_that_a_comma_cut_short_gets_a_warning(place):
    place.define("cut.yml", "steps:\n  - {id: a, prompt: Change it, and keep it small., outputs: }")
    [(severity, line, message)] = problems(place)
    assert (severity, line) == ("warning", 2)
    assert "'and keep it small.'" in message and "quotes" in message


def test_a_route_to_a_misspelt_step_names_the_likely_one(place):
    place.define("loop.yml", "steps:\n  - {id: build, prompt: x, on_failure: biuld}")
    assert "Did you mean 'build'?" in problems(place)[0][2]


@pytest.mark.parametrize("opening", ["\n", "# What it needs\n", "  # One\n\n# Two\n"])
def test_front_matter_may_open_with_comments_and_blank_lines(place, opening):
    place.define("mini-prompts/a.md", f"---\n{opening}context: [goal]\n---\nPlan it.")
    define(place, {"id": "a", "miniPrompt": "a"})
    [read] = survey(place).found["book"].definition.steps
    assert (read.prompt, read.needs) == ("Plan it.", ("goal",))


def test_an_empty_mini_prompt_is_a_missing_one(place):
    place.define("mini-prompts/a.md", "\n")
    define(place, {"id": "a", "miniPrompt": "a"})
    assert "a.md is empty" in problems(place)[0][2]
    assert "No prompt was written" in survey(place).found["book"].definition.steps[0].prompt


def test_a_command_that_yaml_reads_as_a_boolean_is_told_to_take_quotes(place):
    place.define("book.yml", "steps: [{id: a, prompt: A, verify: {command: true}}]")
    assert "in quotes" in problems(place)[0][2]


@pytest.mark.parametrize("name", ["bot_config.json", "behavior.json", "action_config.json"])
def test_an_emptied_file_of_a_bot_gets_a_warning(place, name):
    write_bot(place.definitions, "C")
    (emptied := next(place.definitions.rglob(name))).write_text("")
    found = [(p.path, "is empty" in p.message) for p in survey(place).problems]
    assert found == [(str(emptied), True)]
