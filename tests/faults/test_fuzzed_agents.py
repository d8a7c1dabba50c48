"""Mangled output of agents, and mangled events of their hooks."""

import json
from contextlib import suppress

import pytest

import waypost
from tests.faults.fuzzing import MARKS, assert_sound, fuzz
from tests.fixtures.claude_code import hook, payload, tool_use
from tests.fixtures.hooks import begin, everyday
from tests.fixtures.servers import in_process
from tests.fixtures.sessions import lines
from waypost.adapters.inbound.hook.answers import answer
from waypost.adapters.outbound.prices import price
from waypost.domain.core.events import Cost

pytestmark = MARKS

ANSWER = 'Done.\n```json\n{"files": ["a.py"], "count": 1}\n```'
TOKENS = {"input_tokens": 10, "output_tokens": 5}
CLAUDE = {
    "type": "result", "subtype": "success", "result": ANSWER, "total_cost_usd": 0.5,
    "usage": TOKENS | {"cache_read_input_tokens": 9},
    "permission_denials": [{"tool_name": "Read", "tool_input": {"file_path": "a"}}],
}  # fmt: skip
CODEX = [
    {"type": "item.completed", "item": {"type": "command_execution", "command": "ls"}},
    {"type": "item.completed", "item": {"type": "file_change", "changes": [{"path": "a"}]}},
    {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
    {"type": "turn.completed", "usage": TOKENS},
]
CALL = {"toolCallId": "1", "kind": "edit", "title": "w", "locations": [{"path": "a"}]}
SAID = {"type": "content", "content": {"type": "text", "text": "Fine"}}
UPDATES = [
    {"sessionUpdate": "tool_call", **CALL, "status": "completed", "content": [SAID]},
    {
        "sessionUpdate": "usage_update",
        "used": 1,
        "size": 2,
        "cost": {"amount": 1, "currency": "USD"},
    },
    {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": ANSWER}},
]
ASKING = {"toolCall": CALL, "options": [{"optionId": "o", "name": "Yes", "kind": "allow_once"}]}
ACP = [
    {"id": 7, "method": "session/request_permission", "params": {"sessionId": "s", **ASKING}},
    *({"method": "session/update", "params": {"sessionId": "s", "update": u}} for u in UPDATES),
    {"id": 2, "result": {"stopReason": "end_turn", "usage": {"inputTokens": 1, "outputTokens": 1}}},
]
GREETING = """
read line; echo '{"jsonrpc": "2.0", "id": 0, "result": {"protocolVersion": 1}}'
read line; echo '{"jsonrpc": "2.0", "id": 1, "result": {"sessionId": "s"}}'
read line
"""
AGENTS = {
    "claude": ("base = 'claude'", json.dumps(CLAUDE), ".json"),
    "codex": ("base = 'codex'", lines(*CODEX), ".jsonl"),
    "command": ("command = ['parrot']", json.dumps({"files": ["a.py"], "count": 1}), ".json"),
    "acp": ("acp = ['parrot']", lines(*({"jsonrpc": "2.0"} | m for m in ACP)), ".jsonl"),
}


def parrot(driven, way):
    """Set up an agent that is a script, and prints the file `$OUT/printed`."""
    entry = AGENTS[way][0]
    driven.configure(f"[agents.mine]\n{entry}\nmodel = 'gpt-5'", way=None)
    driven.book("steps: [{id: one, prompt: Go., returns: {type: object, required: [files]}}]")
    program = driven.out.parent / "bin" / (way if "base" in entry else "parrot")
    program.write_text(f'#!/bin/sh\n{GREETING * (way == "acp")}\ncat "$OUT/printed"\n')
    program.chmod(0o755)


@pytest.mark.parametrize("way", AGENTS)
def test_whatever_an_agent_prints_its_step_ends_or_the_run_is_paused(driven, way):
    parrot(driven, way)
    _, good, suffix = AGENTS[way]
    (driven.out / "printed").write_text(good)
    assert driven.drive()["success"]

    def check(dice):
        (driven.out / "printed").write_bytes(dice.mangled(good, suffix))
        done = in_process(driven, "run", "book", "--json")
        assert json.loads(done.stdout)["status"] in ("finished", "paused"), done.output

    fuzz(check, 6)
    assert_sound(driven)


@pytest.mark.parametrize("tokens", [-1, 10**400])
def test_a_count_of_tokens_that_cannot_be_true_is_unknown(driven, tokens):
    parrot(driven, "codex")
    usage = {"type": "turn.completed", "usage": TOKENS | {"output_tokens": tokens}}
    (driven.out / "printed").write_text(lines(*CODEX[:-1], usage))
    assert driven.drive()["success"]
    assert driven.logged("ActionClosed")[0].cost == Cost(None, 10, None)
    assert price("gpt-5", 10, tokens) is None


def test_a_hook_event_with_half_a_character_is_recorded_and_other_faults_are_named(place, hook_app):
    assert hook(tool_use("s\ud800", place.folder, "Read\ud800")) == (None, "")
    assert list(everyday(hook_app).values()) == [["Read?"]]
    assert "not a hook event" in hook(b"[" * 3_000, "--project", place.folder)[1]
    assert "is not a path" in hook(tool_use("s", "a\0"), "--project", place.folder)[1]


def test_a_mangled_hook_event_is_answered_or_refused_in_words(place, hook_app):
    """The hook prints any error and exits with 0, so this looks at what it would have caught."""
    (place.folder / ".waypost/config.toml").write_text("hook_details = true")
    run_id, folder = begin(hook_app), place.folder
    reply = {"run_id": run_id, "status": "step", "step": {"instance": "a"}, "ready": ["b"]}
    blocks = {"content": [{"text": json.dumps(reply)}]}
    guarded = {"tool_name": "Bash", "tool_input": {"command": "sh -c 'waypost approve 1' | cat"}}
    gemini = {"tool_name": "run_shell_command", "tool_response": {"llmContent": "Exit Code: 1\n</"}}
    cursor = {"conversation_id": "s", "workspace_roots": [str(folder)], "tool_name": "MCP:a"}
    events = [
        tool_use("s", folder, "mcp__waypost__claim_step", tool_response=blocks, agent_id="b"),
        tool_use("s", folder, duration_ms=5),
        tool_use("other", folder, duration_ms=5, error="No"),
        payload("PreToolUse", "s", folder, **guarded),
        payload("SessionStart", "s", folder),
        payload("Stop", "s", folder, stop_hook_active=False),
        payload("AfterTool", "s", folder, **gemini),
        {"hook_event_name": "postToolUse", "tool_output": json.dumps(reply)} | cursor,
        {"hookEventName": "PostToolUse", "sessionId": "s", "cwd": str(folder), "tool_name": "a"},
    ]

    def check(dice):
        event = dice.mangled(json.dumps(dice.choice(events)))
        with suppress(waypost.InvalidInput, waypost.NotFound, OSError):
            try:
                json.loads(answer({"project": str(folder)}, event) or "null")
            except ValueError as error:
                assert " event" in str(error) or "the guard" in str(error), repr(error)

    fuzz(check, 100)
    assert_sound(place)
