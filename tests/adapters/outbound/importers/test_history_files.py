import json
import tracemalloc

import pytest

from tests.fixtures.catalogs import actions, read
from tests.fixtures.project import shared
from waypost import InvalidInput

CLEAN = """run_id,action,timestamp
a,pay,2025-03-14T10:00
b,ask,2025-03-02T09:00
a,ask,2025-03-02T09:00
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "history"


def lines(*values):
    return "\n".join(map(json.dumps, values))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffExport of March\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n"),
        CLEAN.replace("run_id,action,timestamp", "case:concept:name,concept:name,time:timestamp"),
        CLEAN.replace("run_id,action", "Case ID,ACTIVITY").replace(",", "\t"),
        CLEAN.replace("2025-03-14T", "14/03/2025 ").replace("2025-03-02T", "02/03/2025 "),
        CLEAN.replace("2025-03-14T", "3/14/25 ").replace("2025-03-02T", "3/2/25 "),
        CLEAN.replace("2025-03-14T10:00", "45730.416667").replace("2025-03-02T09:00", "45718.375"),
        CLEAN.replace("timestamp", "date,time").replace("T", ","),
        CLEAN.replace("2025-03-14T10:00", "1741946400000").replace(
            "2025-03-02T09:00", "1740906000000"
        ),
    ],
)
def test_an_event_log_reads_the_same_however_it_was_saved(file, text):
    runs = read(file, text)
    assert actions(runs) == {"a": ["ask", "pay"], "b": ["ask"]}
    assert [f"{at:%F %H}" for at in runs[0].times] == ["2025-03-02 09", "2025-03-14 10"]


def test_rows_are_sorted_stably_and_only_when_all_have_a_time(file):
    assert actions(read(file, "run,step,time\n1,z,10\n1,y,10\n1,x,9")) == {"1": ["x", "z", "y"]}
    assert actions(read(file, "run,step,time\n1,z,10\n1,y,\n1,x,9")) == {"1": ["z", "y", "x"]}


def test_cells_are_read_as_spreadsheets_write_them(file):
    (run,) = read(file, "run;action;cost_usd\n7.0;look\xa0up;0,25\n7.0;look up;n/a")
    assert actions([run]) == {"7": ["look up", "look up"]}
    assert [step.cost and step.cost.usd for step in run.steps] == [0.25, None]


def test_columns_can_be_named_and_only_completed_rows_count(file):
    text = "ticket,what,lifecycle:transition\n1,END,start\n1,END,complete"
    assert actions(read(file, text, run="Ticket", action="what")) == {"1": ["END (step)"]}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("ticket,action\n1,a", ":1: No column holds the run"),
        ("run,action\n1,a\n1,\n", ":3: The 'action' cell is empty"),
        ("run,action\n1,a,b\n", ":2: The row has 3 cells"),
        ('run,action\n1,"a\n1,b\n', ":2: Not valid CSV"),
        ("run;action;cost_usd;duration_ms\n1;a;0,5;90\n1;b;2;4.500", ":3: '4.500' may be in thous"),
        ("run,action,outcome\n1,a,maybe", ":2: 'maybe' is no outcome"),
        ("run,action,outcome\n1,a,success\n1,b,failure", "is both"),
        ("run,action,time\n1,a,01/02/2025", ":2: '01/02/2025' could be day first"),
        ("run,action,time\n1,a,2025-01-01\n1,b,soon", ":3: 'soon' is no time"),
        ("run,action,time\n1,a,2025-01-01 09:00\n1,b,10:05", ":3: '10:05' is no time"),
        ("run,action,time\n1,a,2025-01-01\n1,b,5", ":3: '5' is no time"),
        ('{"messages": []}\n{"messa', ":2: .* string starting at column 2"),
        (b"run,action\n1,caf\xe9", ":2: The file is not UTF-8"),
        pytest.param(b"run,action\n" + b"1,a\n" * 9000 + b"1,\xe9", ":9002: .* UTF-8", id="late"),
        ('{"messages": []}\n\n{"messages": [\n{"messages": []}', ":3: Not valid JSON"),
        ('{"messages": []}\n{"messages": [', ":2: Not valid JSON"),
        ('[\n{"messages": []},\n{"other": 1}]', ":3: This is not a list of messages"),
        ('[{"role": "assistant", "tool_calls": [{}]}]', "has no name"),
        pytest.param("[" * 100_000, ":1: The JSON cannot be read", id="deep"),
        ('[{"role": "robot"}]', "role of message 1"),
        ('run,action,cost_usd\n1,a,"1,200"', ":2: '1,200' is no cost"),
        ("", "No action was found"),
    ],
)
def test_a_bad_file_names_its_line_and_its_fault(file, content, words):
    with pytest.raises(InvalidInput, match=words):
        read(file, content)


def test_both_styles_of_message_list_give_calls_and_responses(file):
    calls = [{"function": {"name": "find"}}, {"function": {"name": "book"}}]
    openai = [{"role": "assistant", "tool_calls": calls}, {"role": "assistant", "content": "Done"}]
    anthropic = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "find"}]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": True}],
        },
    ]
    runs = read(file, lines({"id": 7, "messages": openai, "reward": 1.0}, anthropic))
    assert list(actions(runs).values()) == [["find", "book", "respond"], ["find"]]
    assert (runs[0].source, runs[0].outcome, runs[1].steps[0].result) == ("7", "success", "failed")


@pytest.mark.parametrize("result", [42, {"id": 7}, [{"name": None, "type": 1}, [2]]])
def test_a_tools_result_may_be_any_json(file, result):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "find"}}]}
    (run,) = read(file, json.dumps([call, {"role": "tool", "content": result}], indent=2))
    assert [step.action for step in run.steps] == ["find"]


def bulky(form, n, text):
    block = {"type": "tool_use", "name": "Write", "input": {"content": text}}
    message = {"role": "assistant", "content": [block]}
    attribute = {"key": "gen_ai.tool.call.result", "value": {"stringValue": text}}
    span = {"traceId": "t", "name": "execute_tool Write", "attributes": [attribute]}
    return {
        "csv": f"1,Write,{text}" if n else "run,action,message",
        "messages": json.dumps({"id": n, "messages": [message]}),
        "transcript": json.dumps({"type": "assistant", "message": message}),
        "spans": json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}),
    }[form]


@pytest.mark.parametrize("form", ["csv", "messages", "transcript", "spans"])
def test_the_text_of_messages_is_not_held_in_memory(file, form):
    file.write_text("\n".join(bulky(form, n, "x" * 10_000) for n in range(600)))
    tracemalloc.start()
    try:
        runs = read(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(len(run.steps) for run in runs) == 600 - (form == "csv")
    assert peak < file.stat().st_size / 2


def test_a_transcripts_reply_spans_lines_and_a_subagent_is_its_own_run(file):
    def line(second, kind, reply, block, **more):
        message = {"id": reply, "content": [block], "usage": {"output_tokens": 5}}
        at = f"2025-01-01T00:00:0{second}Z"
        return {"type": kind, "sessionId": "s", "timestamp": at, "message": message} | more

    text = lines(
        {"type": "summary"},
        line(0, "assistant", "m1", {"type": "text", "text": "Looking"}),
        line(1, "assistant", "m1", {"type": "tool_use", "id": "a", "name": "Read"}),
        line(
            2, "assistant", "m2", {"type": "tool_use", "name": "Grep"}, isSidechain=True, uuid="u"
        ),
        line(3, "user", None, {"type": "tool_result", "tool_use_id": "a", "is_error": True}),
        line(4, "assistant", "m1", {"type": "tool_use", "id": "b", "name": "Edit"}),
        line(5, "assistant", "m3", {"type": "text", "text": "Done"}),
        line(6, "assistant", "m4", {"type": "thinking"}),
    )
    runs = read(file, text)
    assert actions(runs) == {"s": ["Read", "Edit", "respond"], "s/u": ["Grep"]}
    first, second, _ = runs[0].steps
    assert (first.result, first.duration_ms, first.cost.output_tokens) == ("failed", 2000, 5)
    assert second.cost is None


def test_tool_spans_are_sorted_and_grouped_by_conversation_or_trace(file):
    def export(trace, name, start, **more):
        times = {"startTimeUnixNano": f"{start}000000", "endTimeUnixNano": 9_000_000}
        span = {"traceId": trace, "spanId": name, "name": name} | times | more
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    named = [{"key": "gen_ai.conversation.id", "value": {"stringValue": "chat"}}]
    late = export("t1", "execute_tool book", 5, status={"code": 2})
    rest = [export("t1", "execute_tool find", 2), export("t2", "execute_tool find", 3)]
    runs = read(file, lines(late, late, *rest, export("t1", "chat", 1, attributes=named)))
    assert actions(runs) == {"chat": ["find", "book"], "t2": ["find"]}
    assert (runs[0].steps[1].result, runs[0].steps[1].duration_ms) == ("failed", 4)


def test_the_raw_airline_sample_has_its_known_lengths():
    runs = read(shared("traces/tau_airline.raw-sample.json"))
    assert [len(run.steps) for run in runs] == [15, 5, 11, 30, 12]
