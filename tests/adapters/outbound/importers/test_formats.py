import gzip
import json

import pytest

from tests.fixtures import sessions
from tests.fixtures.catalogs import read
from tests.fixtures.documents import DOCUMENTS, fenced, says
from tests.fixtures.project import shared
from tests.fixtures.sessions import at, claude, codex, codex_call, lines, otlp, sh, span, told
from waypost import InvalidInput
from waypost.adapters.outbound.importers import json_values, source
from waypost.adapters.outbound.importers.reading import read_history
from waypost.adapters.outbound.importers.source import Options


@pytest.fixture
def file(tmp_path):
    return tmp_path / "history"


def history(file, text, **options):
    file.write_text(text)
    return read_history([file], Options(**options))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_format_gives_its_calls_however_it_was_saved(file, name, monkeypatch):
    document, steps = DOCUMENTS[name]
    pretty = json.dumps(document, indent=2)
    assert list(map(told, read(file, json.dumps(document)))) == [steps]
    assert list(map(told, read(file, "\ufeff" + pretty.replace("\n", "\r\n")))) == [steps]
    assert list(map(told, read(file.with_suffix(".gz"), gzip.compress(pretty.encode())))) == [steps]
    for module in (source, json_values):  # as if every list were too long for memory
        monkeypatch.setattr(module, "PIECE", 25)
    assert list(map(told, read(file, json.dumps(document)))) == [steps]


def test_a_fault_far_into_one_long_value_has_its_line_and_column(file, monkeypatch):
    monkeypatch.setattr(json_values, "PIECE", 25)
    with pytest.raises(InvalidInput, match=r":3: .*Expecting value at column 211"):
        read(file, '{\n"messages": [\n' + '{"role": "user"},    ' * 10 + "oops]}")


def test_a_codex_session_joins_calls_results_and_tokens(file):
    usage = {"usage": {"input_tokens": 1000, "output_tokens": 100}}
    text = ("response_item", {"type": "message", "role": "assistant", "content": "So"})
    scripted = {
        "type": "McpToolCall",
        "id": "x",
        "server": "hub",
        "tool": "get",
        "status": "failed",
    }
    ran = {"type": "CommandExecution", "id": "3", "exit_code": 1, "duration": {"secs": 9}}
    items = [
        *(text, *codex_call("1", "ls", "Output:\nExit code: 1"), ("token_usage_record", usage)),
        *codex_call("2", "rm x", "Command blocked by PreToolUse hook: no"),
        *codex_call("3", "pytest", "Process running with session ID 7"),
        *(("event_msg", {"type": "item_completed", "item": item}) for item in (ran, scripted)),
        *(text, ("token_usage_record", usage)),
    ]
    (run,) = read(file, codex("s", items))
    assert told(run) == "exec_command exec_command! exec_command! mcp__hub__get! respond"
    assert (run.steps[2].duration_ms, run.steps[2].does) == (9000, ("test",))
    assert [bool(step.cost and step.cost.usd) for step in run.steps] == [1, 0, 0, 0, 1]


def test_an_older_codex_session_counts_each_request_once(file):
    used = {"input_tokens": 10, "output_tokens": 1}
    info = {"total_token_usage": used, "last_token_usage": used}
    count = ("event_msg", {"type": "token_count", "info": info})
    output = json.dumps({"output": "", "metadata": {"exit_code": 1}})
    (run,) = read(file, codex("s", [*codex_call("1", "ls", output), count, count]))
    assert (told(run), run.steps[0].cost.input_tokens) == ("exec_command!", 10)


def test_a_gemini_message_counts_in_its_last_state(file):
    (run,) = read(file, sessions.gemini("s", ("ls", "Output: a"), ("make", "Exit Code: 2")))
    assert told(run) == "run_shell_command run_shell_command!"
    assert run.steps[0].cost.output_tokens == 100 and run.steps[0].cost.usd > 0


def test_opencodes_zero_is_priced_or_unknown(file):
    reply = sessions.opencode_reply
    replies = [reply(0, "ls", cost=0.5), reply(1, "ls", 3), reply(2, "ls", model="home-made")]
    (run,) = read(file, json.dumps({"info": {"id": "s"}, "messages": replies}))
    given, priced, unknown = (step.cost.usd for step in run.steps)
    assert (told(run), given, unknown) == ("bash bash! bash", 0.5, None) and 0 < priced < 0.01


@pytest.mark.parametrize(
    ("path", "calls", "failed"),
    [
        ("codex/session.jsonl", 11, 5),
        ("gemini/session.jsonl", 10, 4),
        ("opencode/session-export.json", 8, 3),
    ],
)
def test_the_real_clients_samples_have_their_known_calls(path, calls, failed):
    (seen,) = read_history([shared(f"agents/samples/{path}")], Options()).understood
    assert (seen.runs, seen.tool_calls, seen.failed) == (1, calls, failed)


def test_headless_output_is_a_run_for_each_session_and_subagent_with_its_cost(file):
    def said(session, tool, parent=None):
        message = says({"type": "tool_use", "id": tool, "name": tool})
        ids = {"session_id": session, "parent_tool_use_id": parent}
        return {"type": "assistant", "message": message} | ids

    ends = [{"type": "result", "session_id": "a", "total_cost_usd": usd} for usd in (0.1, 0.3)]
    runs = read(file, lines(said("a", "Task"), said("a", "Grep", "Task"), *ends, said("b", "Read")))
    assert {run.source: told(run) for run in runs} == {"a": "Task", "a/Task": "Grep", "b": "Read"}
    assert [run.steps[0].cost and run.steps[0].cost.usd for run in runs] == [0.15, 0.15, None]


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(("junk", "words"), [('{"type": "us\n', "Unterminated"), ("\0" * 9, "NUL")])
def test_a_broken_line_of_a_session_is_named_and_passed_over(file, place, junk, words):
    whole = claude("s", [sh("ls"), sh("ls", True)]).splitlines(keepends=True)
    (run,), (warning,), _ = history(file, "".join([*whole[:place], junk, *whole[place:]]))
    assert told(run) == "Bash Bash!" and f"line {place + 1}" in warning and words in warning


def test_a_broken_line_of_another_file_needs_a_flag(file):
    text = lines({"messages": [fenced("ls")]}) + '{"messa\n'
    with pytest.raises(InvalidInput, match="--skip-bad-lines"):
        history(file, text)
    assert len(history(file, text, skip_bad_lines=True).runs) == 1


def test_what_a_file_lacks_is_said(file):
    warnings = history(file, json.dumps([says({"type": "invoke_tool"})])).warnings
    assert [
        words in w
        for words, w in zip(("invoke_tool", "No tool call", "date"), warnings, strict=True)
    ] == [True] * 3
    assert "--timestamp-column" in history(file, "run,action,note\n1,a,x").warnings[0]
    with pytest.raises(InvalidInput, match="none is a tool span"):
        history(file, otlp(span("chat", "1", 0)))


@pytest.mark.parametrize("heading", ["EVENTTIME", "created_at", "completeTime", "Start", "Zeit"])
def test_a_time_column_is_found_under_other_headings(file, heading):
    (run,) = read(file, f"case,activity,{heading}\n1,b,14/01/2025 10:00\n1,a,13/01/2025 10:00")
    assert (told(run), run.times[0].day) == ("a b", 13)


def test_a_step_that_never_completes_is_named_in_a_warning(file):
    text = f"case,activity,lifecycle,time\n1,a,complete,{at(1)}\n1,b,start,{at(2)}"
    assert "never complete" in history(file, text).warnings[0]


def test_a_long_session_keeps_its_results_and_counts_a_late_copy_of_a_reply_once(file):
    text = claude("s", [sh("ls", n % 2 == 1) for n in range(600)])
    (run,) = read(file, text + text.splitlines()[0].replace('"uuid": "', '"uuid": "again'))
    assert told(run) == " ".join(["Bash Bash!"] * 300)


def test_a_guessed_column_that_is_unclear_is_a_warning(file):
    assert "--dates" in history(file, "case,activity,created\n1,a,01/02/2025").warnings[0]


XES = """<?xml version="1.0"?><log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="none"/></global>
<trace><string key="concept:name" value="1"/>{}</trace></log>"""
EVENT = """<event><string key="concept:name" value="{}"><int key="concept:name" value="0"/></string>
<string key="lifecycle:transition" value="{}"/><date key="time:timestamp" value="{}"/></event>"""
ROWS = [("a", "start", 0), ("b", "start", 10), ("a", "complete", 40), ("b", "complete", 70)]


@pytest.mark.parametrize(
    "text",
    [
        f"case,activity,Begin,Finished At\n1,a,{at(0)},{at(40)}\n1,b,{at(10)},{at(70)}",
        "case,activity,kind,time\n" + "\n".join(f"1,{a},{k},{at(s)}" for a, k, s in ROWS),
        XES.format("".join(EVENT.format(a, k, at(s)) for a, k, s in ROWS)),
    ],
    ids=["columns", "rows", "xes"],
)
def test_a_step_lasts_from_its_start_to_its_end(file, text):
    (run,) = read(file, text)
    assert [(s.action, s.duration_ms) for s in run.steps] == [("a", 40_000), ("b", 60_000)]


def test_columns_that_only_look_like_a_steps_start_are_not_taken(file):
    text = f"case,activity,state,time,started\n1,a,start,{at(5)},{at(0)}\n1,b,end,{at(9)},{at(0)}"
    assert [step.duration_ms for step in read(file, text)[0].steps] == [None, None]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<log>\n<trace></log>", ":2: Not valid XML"),
        ('<?xml version="1.0"?><html/>', "not XES"),
        ('<?xml version="1.0"?><!DOCTYPE log [<!ENTITY a "b">]><log/>', "entity"),
    ],
)
def test_bad_xes_names_its_fault(file, text, words):
    with pytest.raises(InvalidInput, match=words):
        read(file, text)
