"""Good files, mangled. Whatever a reader is given, only a result or a clear error comes out.

WAYPOST_TEST_FULL=1 tries twenty times as many.
"""

import json
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import waypost
from tests.fixtures.bots import write_bot, write_state
from tests.fixtures.project import ROOT, Place
from tests.fixtures.scenarios import play
from tests.fixtures.servers import FULL, in_process

pytestmark = pytest.mark.timeout(1_800 if FULL else 180)
fuzzing = settings(max_examples=400 if FULL else 20)

STARTERS = sorted(
    path for path in (ROOT / "adapters/starters").glob("*/*.yml") if path.parent.name != "scenarios"
)
SPLICES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\t", b"\n---\n", b'"', b"'", b"{", b"["),
    *(b": ", b"- ", b"? ", b"&a ", b"*a", b"<<: ", b"%YAML 9.9\n", b"\\ud800", b"9" * 5_000),
    *(b"!!binary ", b"!!set ", b"!!int ", b"!!bool ", b"!!omap ", b"!!python/name:os.getcwd "),
]  # fmt: skip
ODD = [
    *("", " ", "\0", "\ud800", "..", "../x", "/", "{", "{x}", "${x}", "END", "a.b", "é" * 300),
    *(None, True, 0, -1, 1.5, 10**30, float("nan"), float("inf"), "0001-01-01T00:00+23:00"),
]
values = st.recursive(
    st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a", max_size=1), inner),
    max_leaves=3,
)


def paths_in(tree, path=()):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield (*path, key)
            yield from paths_in(tree[key], (*path, key))


def spliced(draw, content):
    start = draw(st.integers(0, len(content)))
    end = start + draw(st.sampled_from([0, 1, 10, len(content)]))
    return content[:start] + draw(st.sampled_from(SPLICES) | st.binary(max_size=3)) + content[end:]


def reshaped(draw, tree):
    """Drop a part, rename it, or put an odd value or another part of the file in its place."""
    for _ in range(draw(st.integers(1, 2))):
        if paths := list(paths_in(tree)):
            *above, key = draw(st.sampled_from(paths))
            parent = reduce(getitem, above, tree)
            other = json.loads(json.dumps(reduce(getitem, draw(st.sampled_from(paths)), tree)))
            how = draw(st.sampled_from(["odd", "other", "drop", "rename"]))
            old = parent[key]
            if how in ("odd", "other"):
                parent[key] = draw(values) if how == "odd" else other
            else:
                del parent[key]
            if how == "rename" and isinstance(parent, dict):
                parent[str(draw(st.sampled_from(ODD)))] = old
    return json.dumps(tree).encode()


def mangle(draw, files):
    file = draw(st.sampled_from(sorted(files)))
    if file.suffix in (".yml", ".json") and draw(st.integers(0, 3)):
        file.write_bytes(reshaped(draw, YAML(typ="safe").load(file)))
    else:
        file.write_bytes(spliced(draw, file.read_bytes()))


def starters(place, draw):
    starter = draw(st.sampled_from(STARTERS))
    place.define(starter.name, starter.read_text("utf-8"))


def bot(place, draw):
    layout = draw(st.sampled_from("ABC"))
    write_bot(place.definitions, layout, actions=["initialize_project", "gather_context"])
    write_state(place, layout, "shape.gather_context", ["shape.initialize_project"])
    (place.folder / "execution_settings.json").write_text('{"shape.gather_context": "skip"}')


def phased_playbook(place, draw):
    place.define("mini-prompts/plan.md", "---\ncontext: [goal]\nskip_conditions: tiny\n---\n# Plan")
    first = {"id": "a", "miniPrompt": "plan", "outputs": ["plan"], "required": False}
    needs = {"requiredContext": ["plan"], "mcpServers": ["git"]}
    second = {"id": "b", "miniPrompt": "plan", "dependencies": ["a"], "prerequisites": needs}
    phases = [{"phase": "p", "steps": [first]}, {"phase": "q", "steps": [second]}]
    place.define(
        "workflows/book.json",
        {"name": "Book", "tags": ["x"], "execution": {"allowSkipping": False}, "phases": phases},
    )


def rasa_dialogue(place, draw):
    choice = [{"if": "slots.size > 2", "then": [{"call": "pay", "next": "END"}]}, {"else": "ask"}]
    order = [{"id": "ask", "collect": "size", "next": choice}]
    pay = [{"set_slots": [{"size": None}]}, {"action": "utter_thanks"}, {"link": "order"}]
    flows = {"order": {"description": "Order", "steps": order}, "pay": {"steps": pay}}
    place.define("shop/data/flows.yml", {"flows": flows})
    responses = {"utter_ask_size": [{"text": "Size?"}], "utter_thanks": [{"text": "Thanks"}]}
    place.define("shop/domain.yml", {"slots": {"size": {"type": "float"}}, "responses": responses})


def begin(app, definition):
    """What a reader accepts must also run."""
    name = definition.name
    app.priors(name)
    match definition.kind:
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


@pytest.mark.parametrize("write", [starters, bot, phased_playbook, rasa_dialogue])
@fuzzing
@given(st.data())
def test_a_mangled_definition_is_read_or_reported_with_its_file_and_line(write, data):
    with TemporaryDirectory() as folder, Place(folder) as place:
        write(place, data.draw)
        mangle(data.draw, [file for file in place.folder.rglob("*") if file.is_file()])
        app = place.open()
        survey = app.workspace.library.survey()
        for problem in survey.problems:
            assert Path(problem.path).resolve().is_relative_to(place.folder.resolve())
            assert problem.line >= 1
            assert problem.message.strip()
        for found in survey.found.values():
            with suppress(waypost.InvalidInput, waypost.NotFound, waypost.Refused):
                begin(app, found.definition)


@fuzzing
@given(st.data())
def test_mangled_scenarios_are_played_or_reported_with_their_line(data):
    source = data.draw(st.sampled_from(sorted((ROOT / "adapters/starters/scenarios").iterdir())))
    with TemporaryDirectory() as folder, Place(folder) as place:
        place.define(
            source.name, (source.parents[1] / "definitions" / source.name).read_text("utf-8")
        )
        mangle(data.draw, [file := place.define("../cases.yml", source.read_text("utf-8"))])
        suite = play(place, file)
        problems = [*suite.problems, *(p for result in suite.results for p in result.problems)]
        assert suite.ok == all(problem.severity == "warning" for problem in problems)
        assert all(problem.line >= 1 and problem.message.strip() for problem in problems)
        assert msgspec.json.encode([suite.results, problems])


TOOL_USE = {"type": "tool_use", "id": "t", "name": "Read", "input": {}}
TOOL_CALL = {"id": "t", "type": "function", "function": {"name": "read", "arguments": "{}"}}
SPAN = {
    "traceId": "a1",
    "spanId": "b1",
    "name": "execute_tool read",
    "startTimeUnixNano": "1700000000000000000",
    "endTimeUnixNano": "1700000001000000000",
    "attributes": [
        {"key": "gen_ai.operation.name", "value": {"stringValue": "execute_tool"}},
        {"key": "gen_ai.tool.name", "value": {"stringValue": "read"}},
    ],
}
HISTORIES = {
    "log.csv": "run_id,action,timestamp,outcome\n1,a,2026-01-02 09:00,\n1,b,2026-01-03,success",
    "messages.json": [
        {"role": "assistant", "tool_calls": [TOOL_CALL]},
        {"role": "tool", "tool_call_id": "t", "content": "Done"},
    ],
    "transcript.json": {
        "type": "assistant",
        "sessionId": "s",
        "uuid": "u",
        "timestamp": "2026-01-02T09:00:00Z",
        "message": {"role": "assistant", "content": [TOOL_USE]},
    },
    "spans.json": {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]},
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_mangled_history_is_imported_or_refused_naming_the_file(name, place):
    file, good = place.define(name, HISTORIES[name]), HISTORIES[name]
    assert in_process(place, "import", file, "--name", "past").exit_code == 0

    @fuzzing
    @given(st.data())
    def check(data):
        mangle(data.draw, [place.define(name, good)])
        done = in_process(place, "import", file, "--name", "past")
        assert done.exit_code == 0 or name in done.stderr

    check()
    assert in_process(place, "audit").exit_code == 0


CONFIG = b"""mode = "enforce"
store = "events.db"
definitions = ["."]
actor = "ada"
[limits]
steps = 10
"""


@fuzzing
@given(st.data())
def test_mangled_settings_are_read_or_refused_naming_the_file(data):
    with TemporaryDirectory() as folder, Place(folder) as place:
        (place.folder / ".waypost/config.toml").write_bytes(spliced(data.draw, CONFIG))
        done = in_process(place, "runs")
        assert done.exit_code == 0 or str(place.folder.resolve()) in done.stderr


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    with Place(tmp_path_factory.mktemp("source")) as place:
        place.define("one.yml", {"steps": [{"id": "a", "prompt": "Do it."}]})
        place.open().playbooks.next_step(workflow_id="one")
        assert in_process(place, "backup", place.folder / "backup.db").exit_code == 0
        return place.folder / "backup.db"


@fuzzing
@given(st.data())
def test_a_damaged_store_file_is_read_or_refused_and_never_restored_as_damage(backup, data):
    damaged = bytearray(backup.read_bytes())
    used = [n for n, byte in enumerate(damaged) if byte]
    for _ in range(3):
        damaged[data.draw(st.sampled_from(used))] = data.draw(st.integers(0, 255))
    with TemporaryDirectory() as folder, Place(folder) as place:
        file = place.folder / "backup.db"
        file.write_bytes(damaged)
        for command in ("audit", "runs", "log"):
            assert in_process(place, command, "--store", file).exit_code in (0, 1)
        assert in_process(place, "restore", file).exit_code in (0, 1)
        assert "match its hash" not in in_process(place, "audit").output
