"""No real model is called: `claude` is a stand-in script, and the API a local server."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.fixtures.project import of_type
from waypost import ApiProvider, ClaudeProvider, Engine, ProviderError

pytestmark = pytest.mark.anyio
TWO_TURNS = """
reply = {"action_type": "done" if "--resume" in sys.argv else "inspect", "response": "Fixed"}
usage = {"input_tokens": 3, "cache_read_input_tokens": 4, "output_tokens": 2}
print(json.dumps({"result": json.dumps(reply), "total_cost_usd": 0.25, "usage": usage}))
"""


@pytest.fixture
def claude(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-in is a POSIX script")
    program, log = tmp_path / "claude", tmp_path / "calls"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CLAUDECODE", "1")

    def install(body):
        program.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "call = [sys.argv, sys.stdin.read(), 'CLAUDECODE' in os.environ]\n"
            f"print(json.dumps(call), file=open({str(log)!r}, 'a'), flush=True)\n{body}"
        )
        program.chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install


async def run(app, llm):
    return await Engine("repair", project=app.project.folder).run("--a wobbly wheel", llm)


async def test_claude_keeps_one_session_and_never_skips_permissions(catalog_app, claude):
    calls = claude(TWO_TURNS)
    trace = await run(catalog_app, ClaudeProvider())
    (first, opening, nested), (second, later, _) = calls()
    assert first[first.index("--session-id") + 1] == second[second.index("--resume") + 1]
    assert "wobbly" in opening and "wobbly" not in later and not nested
    assert "--tools" in first and "permissions" not in " ".join(first[1:] + second[1:])
    assert (trace.cost.total_cost_usd, trace.steps[0].cost.input_tokens) == (0.5, 7)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (None, "was not found"),
        ("sys.exit('No such flag')", "exited with code 1: No such flag"),
        ("print('Hello')", "did not print a JSON result"),
        ("print(json.dumps({'is_error': True, 'result': 'Log in first'}))", "Log in first"),
        ("print(json.dumps({'subtype': 'error_max_turns', 'errors': ['x']}))", "error_max_turns"),
        ("print(json.dumps([{'type': 'system'}]))", "did not print a JSON result"),
        ("print(json.dumps([{'type': 'result', 'is_error': True, 'result': 'Log in'}]))", "Log in"),
        ("print(json.dumps({'stop_reason': 'refusal', 'result': 'No.'}))", "refused to answer: No"),
        ("print(json.dumps({'stop_reason': 'max_tokens', 'result': '{'}))", "ran out of tokens"),
        ("print('{}')", "result is empty"),
        ("time.sleep(600)", "timed out"),
    ],
)
async def test_a_failing_claude_is_an_error_and_not_a_step(catalog_app, claude, body, words):
    if body:
        claude(body)
    with pytest.raises(ProviderError, match=words):
        await run(catalog_app, ClaudeProvider(timeout=0.3 if words == "timed out" else 60))
    assert catalog_app.statistics.adherence().action_counts == {}


PRICED_TURNS = """
if "--version" in sys.argv:
    sys.exit(print(VERSION, "(Claude Code)"))
turn = sum("--print" in line for line in open(sys.argv[0][:-6] + "calls")) - 1
reply = {"action_type": "done" if turn % 4 == 3 else "inspect"}
result = {"type": "result", "structured_output": reply, "usage": {"output_tokens": 10}}
result["total_cost_usd"] = COSTS[turn % 4]
if TOKENS:
    result["modelUsage"] = {"haiku": {"outputTokens": TOKENS[turn % 4]}}
print(json.dumps([{"type": "system", "subtype": "init"}, result] if turn % 2 else result))
"""


@pytest.mark.parametrize(
    ("version", "costs", "tokens", "each"),
    [
        ("2.1.277", [0.1, 0.3, 0.6, 1.0], [10, 20, 30, 40], [0.1, 0.2, 0.3, 0.4]),
        ("2.1.99", [0.1, 0.2, 0.3, 0.4], None, [0.1, 0.2, 0.3, 0.4]),
        ("3.0.0", [0.1, 0.3, 0.4, 0.5], [10, 20, 10, 20], [0.1, 0.2, 0.4, 0.1]),
        ("unheard-of", [0.3, None, 0.5, 0.1], None, [0.3, None, 0.2, 0.1]),
    ],
    ids=["running total", "each call alone", "total lost", "total missing"],
)
async def test_each_of_claudes_turns_is_paid_once_whether_or_not_it_is_verbose(
    catalog_app, claude, version, costs, tokens, each
):
    claude(f"VERSION, COSTS, TOKENS = {version!r}, {costs}, {tokens}{PRICED_TURNS}")
    llm = ClaudeProvider()
    for _ in range(2):
        assert [step.cost.usd for step in (await run(catalog_app, llm)).steps] == each


REFUSES_THE_SECOND_TURN = """
if "--version" in sys.argv:
    sys.exit(print("2.1.277 (Claude Code)"))
refusal = {"stop_reason": "refusal", "result": "No.", "total_cost_usd": 0.75}
answer = {"structured_output": {"action_type": "inspect"}, "total_cost_usd": 0.25}
print(json.dumps(refusal if "--resume" in sys.argv else answer))
"""


async def test_a_turn_that_gave_no_answer_is_paid_for_once(catalog_app, place, claude):
    claude(REFUSES_THE_SECOND_TURN)
    with pytest.raises(ProviderError, match="refused to answer") as raised:
        await run(catalog_app, ClaudeProvider())
    run_id = raised.value.details["run_id"]
    measures = catalog_app.statistics.adherence(run_id)
    assert (measures.cost.total_cost_usd, measures.action_counts) == (0.75, {"inspect": 1})
    assert place.json("stats", "repair")["definitions"][0]["cost_usd"] == 0.75
    assert "no answer from the model (cost $0.50)" in place.cli("log", run_id).stdout
    assert place.json("audit")["ok"]


def test_a_catalog_runs_from_the_shell(catalog_app, place, claude):
    place.cli("run", "repair", "--task", "t", code=1)
    assert not catalog_app.runs.listing().runs
    claude(TWO_TURNS)
    cut_short = place.json("run", "repair", "--task", "t", "--max-turns", "1", code=1)
    assert "Fixed" in place.cli("run", "repair", "--resume", cut_short["run_id"]).stdout


def ending(reason, **message):
    choice = {"finish_reason": reason, "message": {"role": "assistant", "content": None, **message}}
    return choice, {"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 109}


ODD_MODELS = {
    "uncounted": ({}, None),
    "gpt-4o-mini": ({}, {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}),
    "unwilling": ending("stop", refusal="I cannot help with that."),
    "filtered": ending("content_filter"),
    "gpt-4.1": ending("length", content='{"action_type": "ins'),
    "mute": ending("stop", content=""),
}


@pytest.fixture
def api(monkeypatch):
    requests = []

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(asked)
            said = json.dumps({"action_type": "done" if len(requests) > 1 else "inspect"})
            message = {"role": "assistant", "content": said}
            reply = {
                "id": "1", "object": "chat.completion", "created": 1, "model": asked["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 109},
            }  # fmt: skip
            choice, usage = ODD_MODELS.get(asked["model"], ({}, reply["usage"]))
            reply["choices"][0] |= choice
            reply = {key: value for key, value in (reply | {"usage": usage}).items() if value}
            self.send_response(401 if asked["model"] == "locked" else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
        yield requests
        server.shutdown()


async def test_an_api_model_gets_the_whole_conversation_and_is_priced(catalog_app, api):
    trace = await run(catalog_app, ApiProvider("openai-chat:gpt-4o"))
    assert [m["role"] for m in api[1]["messages"]] == ["system", "user", "assistant", "user"]
    assert trace.steps[0].cost.input_tokens == 100 and trace.cost.total_cost_usd > 0
    assert (
        await run(catalog_app, ApiProvider("openai-chat:home-made"))
    ).cost.total_cost_usd is None
    with pytest.raises(ProviderError, match="401"):
        await run(catalog_app, ApiProvider("openai-chat:locked"))
    with pytest.raises(ProviderError, match="cannot be used"):
        ApiProvider("nobody:nothing")


@pytest.mark.parametrize("model", ["uncounted", "gpt-4o-mini"])
async def test_a_turn_whose_tokens_were_not_counted_has_an_unknown_cost(catalog_app, api, model):
    trace = await run(catalog_app, ApiProvider(f"openai-chat:{model}"))
    assert (trace.done, trace.turn_count, trace.cost.total_cost_usd) == (True, 2, None)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("unwilling", "refused to answer: I cannot help with that"),
        ("filtered", "refused to answer"),
        ("gpt-4.1", "ran out of tokens"),
        ("mute", "has no text"),
    ],
)
async def test_a_refused_cut_or_empty_reply_stops_the_engine_at_once(
    catalog_app, place, api, model, words
):
    with pytest.raises(ProviderError, match=f"{words}.*still open"):
        await run(catalog_app, ApiProvider(f"openai-chat:{model}"))
    assert (len(api), catalog_app.statistics.adherence().action_counts) == (1, {})
    [failed] = of_type(place.events(), "ModelFailed")
    assert (failed.paid.cost.input_tokens, words in failed.reason) == (100, True)
