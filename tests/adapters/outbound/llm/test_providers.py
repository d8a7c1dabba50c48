"""No real model is called: `claude` is a stand-in script, and the API a local server."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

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
        ("time.sleep(600)", "timed out"),
    ],
)
async def test_a_failing_claude_is_an_error_and_not_a_step(catalog_app, claude, body, words):
    if body:
        claude(body)
    with pytest.raises(ProviderError, match=words):
        await run(catalog_app, ClaudeProvider(timeout=0.3 if words == "timed out" else 60))
    assert catalog_app.statistics.adherence().action_counts == {}


def test_a_catalog_runs_from_the_shell(catalog_app, place, claude):
    place.cli("run", "repair", "--task", "t", code=1)
    assert not catalog_app.runs.listing().runs
    claude(TWO_TURNS)
    cut_short = place.json("run", "repair", "--task", "t", "--max-turns", "1", code=1)
    assert "Fixed" in place.cli("run", "repair", "--resume", cut_short["run_id"]).stdout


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
