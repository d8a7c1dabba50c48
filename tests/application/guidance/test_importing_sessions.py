import json
import re

import pytest

from tests.fixtures import sessions
from tests.fixtures.project import of_type
from tests.fixtures.servers import in_process
from tests.fixtures.sessions import SECRET, at, claude, edit, lines, otlp, sh, span

WORK = [edit(), sh("pytest"), sh("git commit")]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return [folder / name for name in files]


def bring(place, *arguments):
    done = in_process(place, "import", *arguments, "--name", "n", "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def steps(place):
    return [event.step for event in of_type(place.events(), "ActionClosed")]


@pytest.mark.parametrize("imports", [["ab"], ["ba"], ["a", "b"], ["b", "a"]])
def test_what_a_resumed_session_repeats_is_counted_once(place, imports):
    write(place.folder, {"a": claude("a", WORK[:2]), "b": claude("b", WORK, ids="a")})
    for names in [*imports, "a", "b", "ab"]:
        bring(place, *(place.folder / name for name in names))
    assert sorted(steps(place)) == ["Bash", "Bash", "Edit"]


def test_sessions_that_only_look_alike_are_both_counted(place):
    for file in write(place.folder, {name: claude(name, WORK) for name in "ab"}):
        assert bring(place, file)["steps"] == 3


@pytest.mark.parametrize("together", [True, False])
def test_a_conversation_goes_on_in_the_next_file_of_spans(place, together):
    def part(n):
        return otlp(span("execute_tool a", "1", n, trace=f"t{n}", gen_ai__conversation__id="c"))

    files = write(place.folder, {"1.json": part(1), "2.json": part(2)})
    for group in [*([files] if together else [files[:1], files[1:]]), files]:
        bring(place, *group)
    assert steps(place) == ["a", "a"] and len(of_type(place.events(), "RunStarted")) == 1


def test_a_session_caught_before_its_call_can_grow(place):
    text = {"id": "a-0", "content": "Let me see"}
    said = lines({"type": "assistant", "uuid": "u", "sessionId": "a", "message": text})
    for calls in range(3):
        bring(place, *write(place.folder, {"a.jsonl": said + claude("a", WORK[:calls])}))
    assert steps(place) == ["respond", "Edit", "Bash"]


def test_a_long_step_with_a_start_and_an_end_is_not_left_open(place):
    text = "case,activity,start,end\n1,ship,2025-01-01 09:00,2025-01-01 14:00"
    bring(place, *write(place.folder, {"log.csv": text}))
    ship = place.open().workspace.overview.read(lambda o: o.totals.get("n")).whole().steps["ship"]
    assert (ship.left_open, ship.time.longest_ms) == (0, 5 * 3_600_000)


def test_what_the_release_imported_is_neither_added_to_nor_refused(place, released):
    call = {"type": "tool_use", "id": "1", "name": "Read"}
    headless = {"type": "assistant", "session_id": "h", "message": {"content": [call]}}
    items = [{"type": "function_call", "name": "a"}, {"type": "web_search_call"}]
    files = write(
        place.folder,
        {
            "times.csv": f"case,activity,EVENTTIME\n1,b,{at(9)}\n1,a,{at(1)}",
            "states.csv": "case,activity,kind\n2,a,start\n2,a,complete",
            "items.json": json.dumps({"id": "items", "input": items}),
            "stream.jsonl": lines(headless, headless | {"session_id": "i"}),
            "a.jsonl": claude("a", WORK[:2]),
            "b.jsonl": claude("b", WORK, ids="a"),
            "spans.json": otlp(
                span("execute_tool a", "1", 1),
                span("execute_tool a", "2", 2, "1"),
                span("b", "3", 3, trace="other", openinference__span__kind="TOOL"),
            ),
        },
    )
    write(place.folder, {"a/subagents/x.jsonl": claude("a", WORK, "x", isSidechain=True)})
    done = released.run("import", *files, "--name", "n", cwd=place.folder)
    assert done.returncode == 0, done.stderr
    before = steps(place)
    assert "another --name" in bring(place, *files)["warnings"][-1]
    assert [bring(place, file, "--split-shell")["steps"] for file in files] == [0] * len(files)
    grown = write(place.folder, {"b.jsonl": claude("b", [*WORK, edit()], ids="a")})
    bring(place, *grown)
    assert steps(place) == [*before, "Edit"]
    assert released.run("audit", cwd=place.folder).returncode == 0


@pytest.fixture
def home(place, tmp_path, monkeypatch):
    """A session of each agent in this project, and one in a project of almost the same name."""
    home, ours, other = tmp_path / "home", str(place.folder), f"{place.folder}-2"
    monkeypatch.setenv("HOME", str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for n, folder in enumerate((ours, other)):
        dashed, call = re.sub(r"[\W_]", "-", folder), sessions.codex_call("1", f"K={SECRET} make")
        files = {
            f".claude/projects/{dashed}/c.jsonl": claude(f"c{n}", WORK, cwd=folder),
            f".codex/sessions/2025/rollout-{n}.jsonl": sessions.codex(f"x{n}", call, cwd=folder),
            f".gemini/tmp/p{n}/.project_root": folder,
            f".gemini/tmp/p{n}/chats/session.jsonl": sessions.gemini(f"g{n}", ("./ci", SECRET)),
        }
        write(home, files)
    replies = [sessions.opencode_reply(0, "ruff check")]
    (home / ".local/share/opencode").mkdir(parents=True)
    database = {"o0": (f"{ours}/src", replies), "o1": (other, replies * 2)}
    sessions.opencode_database(home / ".local/share/opencode/opencode.db", database)
    return home


def test_this_projects_sessions_are_found_and_only_what_is_new_is_added(place, home):
    said = in_process(place, "import", "--agents", "--dry-run").stdout
    assert "Codex: 1 file" in said and "as Gemini CLI: 1 run" in said and not place.store.exists()
    (place.folder / ".waypost/config.toml").write_text('[shell_commands]\ntest = ["./ci"]\n')
    assert bring(place, "--agents")["runs"] == 4
    shells = ["exec_command:build", "run_shell_command:test", "bash:lint"]
    assert steps(place) == ["Edit", "Bash:test", "Bash:commit", *shells]
    (place.folder / ".waypost/config.toml").unlink()
    write(home, {".gemini/tmp/p0/chats/torn.json": '{"sessionId'})
    again = bring(place, "--agents")
    assert (again["steps"], again["unchanged"]) == (0, 4) and "torn.json" in again["warnings"][0]
    stored = b"".join(file.read_bytes() for file in place.store.parent.glob("events.db*"))
    assert b"Bash:test" in stored and SECRET.encode() not in stored and b"pytest" not in stored
    assert in_process(place, "audit").exit_code == 0
