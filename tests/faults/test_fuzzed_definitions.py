"""Mangled definitions and scenarios, which must be read or else reported with a file and line."""

import json
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest

import waypost
from tests.faults.fuzzing import MARKS, as_bytes, fuzz
from tests.fixtures.bots import write_bot, write_state
from tests.fixtures.language import OPEN_A_PR, define_feature
from tests.fixtures.manual import files_of
from tests.fixtures.project import ROOT, Place
from tests.fixtures.scenarios import play
from tests.fixtures.servers import in_process
from tests.fixtures.translations import Played
from waypost.application.audit.service import audit
from waypost.application.scenarios.playing import Halted

pytestmark = MARKS
REFUSALS = (waypost.InvalidInput, waypost.NotFound, waypost.Refused, waypost.LimitExceeded)

STARTERS = sorted(
    path for path in (ROOT / "adapters/starters").glob("*/*.yml") if path.parent.name != "scenarios"
)


def starters(place, dice):
    starter = dice.choice(STARTERS)
    place.define(starter.name, starter.read_text("utf-8"))


def bot(place, dice):
    layout = dice.choice("ABC")
    write_bot(place.definitions, layout, actions=["initialize_project", "gather_context"])
    write_state(place, layout, "shape.gather_context", ["shape.initialize_project"])
    (place.folder / "execution_settings.json").write_text('{"shape.gather_context": "skip"}')


def phased_playbook(place, dice):
    place.define("mini-prompts/plan.md", "---\ncontext: [goal]\nskip_conditions: tiny\n---\n# Plan")
    first = {"id": "a", "miniPrompt": "plan", "outputs": ["plan"], "required": False}
    needs = {"requiredContext": ["plan"], "mcpServers": ["git"]}
    second = {"id": "b", "miniPrompt": "plan", "dependencies": ["a"], "prerequisites": needs}
    phases = [{"phase": "p", "steps": [first]}, {"phase": "q", "steps": [second]}]
    place.define(
        "workflows/book.json",
        {"name": "Book", "tags": ["x"], "execution": {"allowSkipping": False}, "phases": phases},
    )


def rasa_dialogue(place, dice):
    choice = [{"if": "slots.size > 2", "then": [{"call": "pay", "next": "END"}]}, {"else": "ask"}]
    order = [{"id": "ask", "collect": "size", "next": choice}]
    pay = [{"set_slots": [{"size": None}]}, {"action": "utter_thanks"}, {"link": "order"}]
    flows = {"order": {"description": "Order", "steps": order}, "pay": {"steps": pay}}
    place.define("shop/data/flows.yml", {"flows": flows})
    responses = {"utter_ask_size": [{"text": "Size?"}], "utter_thanks": [{"text": "Thanks"}]}
    place.define("shop/domain.yml", {"slots": {"size": {"type": "float"}}, "responses": responses})


def whole_language(place, dice):
    define_feature(place)


def other_tools(place, dice):
    page = dice.choice(["markdown", "spec-kit", "archon", "workrail", "rasa"])
    for name, text in files_of(f"docs/formats/{page}.md").items():
        place.define(name, text)


def begin(app, definition):
    """What a reader accepts must also run."""
    name = definition.name
    app.priors(name)
    match definition.kind:
        case "playbook" if not definition.is_plain:
            with suppress(Halted):
                Played(definition, {"slug": "a"} if "slug" in (definition.inputs or ()) else {})
        case "playbook":
            run_id = app.playbooks.select(name).run_id
            for position in range(3):
                app.playbooks.next_step(run_id, position)
        case "bot":
            app.bots.action(name)
            app.bots.close_current_action(name)
        case "catalog":
            app.guidance.report(
                app.guidance.start(name).run_id, next(iter(definition.outline.stages))
            )
        case "dialogue":
            for flow in app.dialogues.turn("talk", [], name).available_actions:
                app.dialogues.turn("talk", [{"type": flow}], name)
    app.runs.status()


def read_in(place):
    app = place.open()
    survey = app.workspace.library.survey()
    for problem in survey.problems:
        assert Path(problem.path).resolve().is_relative_to(place.folder.resolve())
        assert problem.line >= 1
        assert problem.message.strip()
    return app, [found.definition for found in survey.found.values()]


def on_new_projects(check, cases):
    def in_a_new_one(dice):
        with TemporaryDirectory() as folder, Place(folder) as place:
            check(place, dice)

    fuzz(in_a_new_one, cases)


@pytest.mark.parametrize(
    "write", [starters, bot, phased_playbook, rasa_dialogue, whole_language, other_tools]
)
def test_a_mangled_definition_is_read_or_reported_with_its_file_and_line(write):
    def check(place, dice):
        write(place, dice)
        dice.mangle(file for file in place.folder.rglob("*") if file.is_file())
        app, definitions = read_in(place)
        for definition in definitions:
            with suppress(*REFUSALS):
                begin(app, definition)

    on_new_projects(check, 15)


ATOMS = [
    *("inputs.a", "steps.first.output", "steps.first.result", "vars.x", "run.task", "item"),
    *("loop.index", "null", "true", "0", "-1", "1e308", "9" * 400, "''", "'a'", "'[1]'", "[]"),
    *("{}", "'\\ud800'", "'\\x00'", "'\\N{x}'", "'1e999'", "0x1f", "1_0", "steps", "inputs", "run"),
]
FORMS = [
    *(f"@ {word} @" for word in ("==", "<", "in", "not in", "and", "or", "if @ else", "< @ <")),
    *(f"@ | {name}" for name in ("length", "join(@)", "trim", "lower", "string", "float", "type")),
    *(f"@ | {name}" for name in ("tojson", "from_json", "lines", "default(@, @)", "search(@)")),
    *("(@)", "(@)", "not @", "[@, @]", "{@: @}", "@[@]", "@.x", "@.0", "(@,)", "@ if @"),
]
SCHEMAS = [
    {"type": "array", "items": {"enum": ["a", 1]}, "minItems": 1, "uniqueItems": True},
    {"type": "object", "properties": {"x": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"minimum": 0}}},
    {"anyOf": [{"type": "string", "pattern": "^a"}, {"multipleOf": 0.5}], "default": "a"},
    {"patternProperties": {"^x": {"const": 1}}, "required": ["x"], "additionalProperties": False},
    {"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer", "maximum": 3},
]
VALUES = ["a", 1, ["a", 1], {"x": 1}, '{"x": [1, 2]}', "1\n2"]


def expression(dice, depth=0):
    if dice.randrange(4) < depth:
        return dice.choice(ATOMS)
    first, *rest = dice.choice(FORMS).split("@")
    return first + "".join(expression(dice, depth + 1) + part for part in rest)


def take_through(place, dice, playbook):
    """Give it any input and any outputs. Whatever it accepts must be stored and audited."""

    def value():
        return dice.choice([dice.choice(VALUES), dice.choice(VALUES), dice.odd()])

    (place.definitions / "book.json").write_bytes(as_bytes(json.dumps(playbook)))
    app, definitions = read_in(place)
    for _ in range(3 * len(definitions)):
        with suppress(*REFUSALS):
            reply = app.playbooks.select("book", inputs={"a": value()}, begin=True)
            for _ in range(4):
                if reply.status == "step":
                    reply = app.playbooks.next_step(ticket=reply.ticket, output=value())
    assert audit(app.workspace).problems == []


def test_any_expression_is_reported_or_gives_a_value_or_fails_its_step():
    def check(place, dice):
        text = expression(dice)
        if not dice.randrange(4):
            text = dice.spliced(text.encode()).decode(errors="replace")
        key = dice.choice(["when", "until", "for_each", "value", "prompt", "ask"])
        uses = {key: f"Is {{{{ {text} }}}} so?" if key in ("prompt", "ask") else text}
        uses |= {} if key in ("value", "prompt", "ask") else {"prompt": "Go."}
        loop = {"id": "loop", "for_each": "[[1, 2]]", "steps": [{"id": "second"} | uses]}
        steps = [{"id": "first", "prompt": "Go.", "returns": {}}, loop]
        take_through(place, dice, {"inputs": {"a": {}}, "steps": steps})

    on_new_projects(check, 40)


def test_a_mangled_schema_is_reported_or_judges_any_input_and_output():
    def check(place, dice):
        schemas = dice.reshaped(dice.choice(SCHEMAS)), dice.choice([{}, *SCHEMAS])
        given, returned = dice.sample(schemas, 2)
        first = {"id": "first", "prompt": "Use {{ inputs.a }}.", "returns": returned}
        second = {"id": "second", "value": "steps.first.output.x or inputs.a[0] == 1"}
        take_through(place, dice, {"inputs": {"a": given}, "steps": [first, second]})

    on_new_projects(check, 30)


def test_a_mangled_variant_starts_an_experiment_or_is_refused_by_name():
    def check(place, dice):
        place.define("book.yml", OPEN_A_PR)
        variant = place.define("../variants/book.yml", OPEN_A_PR)
        dice.mangle([variant])
        done = in_process(place, "experiment", "start", "book", "--variant", variant)
        assert done.exit_code == 0 or re.search("book|variant", done.stderr)
        if done.exit_code == 0:
            assert in_process(place, "experiment", "show", "book").exit_code == 0
            assert in_process(place, "experiment", "stop", "book", "--adopt").exit_code in (0, 1)

    on_new_projects(check, 8)


def test_mangled_scenarios_are_played_or_reported_with_their_line():
    def check(place, dice):
        source = dice.choice(sorted((ROOT / "adapters/starters/scenarios").iterdir()))
        place.define(
            source.name, (source.parents[1] / "definitions" / source.name).read_text("utf-8")
        )
        dice.mangle([file := place.define("../cases.yml", source.read_text("utf-8"))])
        suite = play(place, file)
        problems = [*suite.problems, *(p for result in suite.results for p in result.problems)]
        assert suite.ok == all(problem.severity == "warning" for problem in problems)
        assert all(problem.line >= 1 and problem.message.strip() for problem in problems)
        assert msgspec.json.encode([suite.results, problems])

    on_new_projects(check, 15)
