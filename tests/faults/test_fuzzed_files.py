"""Mangled histories, settings, tasks, attestations and stores: a result or a clear error."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest

import waypost
from tests.faults.fuzzing import MARKS, assert_sound, fuzz
from tests.fixtures import sessions
from tests.fixtures.documents import DOCUMENTS
from tests.fixtures.init import EVERYTHING
from tests.fixtures.project import Place
from tests.fixtures.servers import in_process
from waypost.adapters.outbound.agents.clients import CLIENTS
from waypost.adapters.outbound.agents.trust import TRUSTS
from waypost.adapters.outbound.task_files import TaskFile
from waypost.application.evidence.attesting import with_untracked
from waypost.application.evidence.statement import Statement
from waypost.application.experiments.tasks import shuffled

pytestmark = MARKS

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
USAGE = ("token_usage_record", {"usage": {"input_tokens": 1000, "output_tokens": 100}})
RAN = {"type": "CommandExecution", "id": "1", "exit_code": 1, "duration": {"secs": 9}}
CODEX = [*sessions.codex_call("1", "ls"), ("event_msg", {"type": "item_completed", "item": RAN})]
HISTORIES |= {
    "claude.jsonl": sessions.claude("s", [sessions.sh("pytest", True), sessions.edit()]),
    "codex.jsonl": sessions.codex("s", [*CODEX, USAGE]),
    "gemini.jsonl": sessions.gemini("s", ("make", "Exit Code: 2")),
    "opencode.json": {"info": {"id": "s"}, "messages": [sessions.opencode_reply(0, "ls")]},
    "log.xes": '<?xml version="1.0"?><log><trace><string key="concept:name" value="1"/><event>'
    '<string key="concept:name" value="a"/>'
    '<date key="time:timestamp" value="2026-01-02T09:00:00Z"/></event></trace></log>',
    **{f"{name}.json": document for name, (document, _) in DOCUMENTS.items()},
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_mangled_history_is_imported_or_refused_naming_the_file(name, place):
    file, good = place.define(name, HISTORIES[name]), HISTORIES[name]
    assert in_process(place, "import", file, "--name", "past").exit_code == 0

    def check(dice):
        dice.mangle([place.define(name, good)])
        done = in_process(place, "import", file, "--name", f"past-{dice.getrandbits(32)}")
        assert done.exit_code == 0 or name in done.stderr, done.stderr

    fuzz(check, 5)
    assert_sound(place)


CONFIG = """mode = "enforce"
store = "events.db"
definitions = ["."]
actor = "ada"
agent = "mine"
permissions = "edit"
notify_on = ["failed"]
limits = {steps = 10, lease_seconds = 5, nesting = 9}
worktree = {copy = [".env"], setup = "true"}
shell_commands = {test = ["./check.sh", "just c*"]}
agents.mine = {command = ["true"], env = {A = "b"}, model = "gpt-5"}
agents.quick = {base = "claude", args = ["--model"]}
"""


def test_mangled_settings_are_read_or_refused_naming_the_file(place):
    history = place.define("claude.jsonl", HISTORIES["claude.jsonl"])

    def check(dice):
        (place.folder / ".waypost/config.toml").write_bytes(dice.mangled(CONFIG, ".toml"))
        done = in_process(place, "import", history, "--name", "past", "--store", place.store)
        assert done.exit_code == 0 or str(place.folder.resolve()) in done.stderr, done.stderr

    fuzz(check, 25)


def test_a_clients_mangled_settings_are_edited_or_refused_naming_the_file(place, monkeypatch):
    monkeypatch.chdir(place.folder)
    assert in_process(place, "init", *EVERYTHING).exit_code == 0
    names = {
        name for c in CLIENTS.values() for name in (c.file, c.hooks.file) if name[-3:] != ".js"
    }
    good = {place.folder / name: (place.folder / name).read_bytes() for name in names}

    def check(dice):
        for file, content in good.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        dice.mangle([file := dice.choice(sorted(good))])
        done = in_process(place, "init", *dice.choice([EVERYTHING, ["--remove"]]))
        assert done.exit_code == 0 or file.name in done.stderr, done.stderr

    fuzz(check, 15)


def test_a_mangled_trust_file_gives_an_answer_or_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    (tmp_path / ".gemini").mkdir()
    good = {
        "config.toml": f'[projects."{tmp_path}"]\ntrust_level = "trusted"\n',
        ".gemini/settings.json": '{"security": {"folderTrust": {"enabled": true}}}',
        ".gemini/trustedFolders.json": json.dumps({str(tmp_path / "a"): "TRUST_PARENT"}),
    }

    def check(dice):
        for name, text in good.items():
            (tmp_path / name).write_text(text)
        assert all(trusts(tmp_path) for trusts in TRUSTS.values())
        dice.mangle([file := tmp_path / dice.choice(sorted(good))])
        try:
            assert {trusts(tmp_path) for trusts in TRUSTS.values()} <= {True, False}
        except waypost.InvalidInput as error:
            assert str(file) in error.message

    fuzz(check, 50)


def test_a_clients_file_that_python_cannot_hold_is_refused_by_name(place, tmp_path, monkeypatch):
    for value in ("[" * 400 + "]" * 400, "9" * 5_000):
        (place.folder / ".mcp.json").write_text(f'{{"other": {value}}}')
        assert ".mcp.json" in in_process(place, "init", "--client=claude").stderr
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    (tmp_path / ".gemini").mkdir()
    rules = dict.fromkeys([str(tmp_path), f"{tmp_path}\0", f"{tmp_path}\ud800"], "TRUST_FOLDER")
    (tmp_path / ".gemini/trustedFolders.json").write_text(json.dumps(rules))
    assert TRUSTS["gemini"](tmp_path)


TASKS = {
    "tasks.csv": 'task,commit,slug,inputs\nMend it,4be1a07,a,"{""b"": [1]}"\n"Test, then",,,\n',
    "tasks.jsonl": sessions.lines({"task": "Mend", "inputs": '{"b": 1}'}, {"task": "T", "slug": 1}),
}


def test_a_mangled_list_of_tasks_is_read_or_refused_with_its_line(tmp_path):
    def check(dice):
        file = tmp_path / dice.choice(sorted(TASKS))
        file.write_bytes(dice.mangled(TASKS[file.name], file.suffix))
        try:
            tasks = TaskFile(file, ["slug"], 1_000_000).read()
        except waypost.InvalidInput as error:
            assert re.match(rf"{re.escape(str(file))}:\d+: ", error.message)
        else:
            assert len(list(shuffled(tasks, "seed", 1))) == len(tasks)

    fuzz(check, 100)


def test_a_mangled_attestation_passes_only_if_it_says_the_same_and_can_be_written_again(tied):
    place = tied.place
    tied.commit({".gitignore": "*.log\nevents.db*\nparsed.cache\n"})
    tied.git("switch", "-qc", "work")
    agent = tied.begin()
    while agent.walk() is not None and agent.at == "waiting":
        agent.answer()
    file = Path(json.loads(in_process(place, "attest", agent.id, "--json").stdout)["path"])
    good, asking = file.read_bytes(), ["check-commit", "--playbook", "book", "--approved"]

    def said():
        statement = msgspec.json.decode(file.read_text("utf-8-sig"), type=Statement)
        return with_untracked(statement, [])

    truth = said()
    tied.commit()
    assert in_process(place, *asking).exit_code == 0

    def check(dice):
        file.write_bytes(dice.mangled(good))
        tied.commit()
        done = in_process(place, *asking)
        assert "refused: " in done.stdout if done.exit_code else said() == truth, done.output
        assert in_process(place, "attest", agent.id).exit_code == 0
        assert said() == truth

    fuzz(check, 6)


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    with Place(tmp_path_factory.mktemp("source")) as place:
        place.define("one.yml", {"steps": [{"id": "a", "prompt": "Do it."}]})
        place.open().playbooks.next_step(workflow_id="one")
        assert in_process(place, "backup", place.folder / "backup.db").exit_code == 0
        return place.folder / "backup.db"


def test_a_damaged_store_file_is_read_or_refused_and_never_restored_as_damage(backup):
    def check(dice):
        damaged = bytearray(backup.read_bytes())
        for position in dice.sample([n for n, byte in enumerate(damaged) if byte], 3):
            damaged[position] = dice.randrange(256)
        with TemporaryDirectory() as folder, Place(folder) as place:
            file = place.folder / "backup.db"
            file.write_bytes(damaged)
            for command in ("audit", "runs", "log"):
                assert in_process(place, command, "--store", file).exit_code in (0, 1)
            assert in_process(place, "restore", file).exit_code in (0, 1)
            assert "match its hash" not in in_process(place, "audit").output

    fuzz(check, 15)
