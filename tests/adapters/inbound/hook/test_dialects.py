"""One story in each client's words. Cursor's and VS Code's follow their documentation alone."""

import json
from pathlib import Path

import pytest

from tests.fixtures.claude_code import hook
from tests.fixtures.init import init
from tests.fixtures.playbooks import lead
from waypost.adapters.inbound.setup.hook_checks import check_hooks

BOOK = "mode: enforce\nsteps: [{id: look, prompt: Look.}, {id: mend, prompt: Mend.}]"
APPROVE = {"command": "waypost approve --yes"}


class Codex:
    flags, shell, failed = ("--client", "codex"), "Bash", [False, False]
    start, before, after, stop = "SessionStart", "PreToolUse", "PostToolUse", "Stop"
    briefing, denial, hold = (
        "hookSpecificOutput additionalContext",
        "hookSpecificOutput permissionDecision",
        "reason",
    )

    def common(self, event, folder):
        return {"session_id": "s", "cwd": folder, "hook_event_name": event}

    def moves(self, run_id):
        reply = {"content": [], "structuredContent": {"run_id": run_id}}
        return {"tool_name": "mcp__waypost__select_workflow", "tool_response": reply}

    def ran(self, code):
        return {"tool_response": "Exit Code: 4\n"}


class Gemini(Codex):
    flags, shell, failed = (), "run_shell_command", [False, True]
    before, after, stop, denial = "BeforeTool", "AfterTool", "AfterAgent", "decision"

    def moves(self, run_id):
        text = f"run_id: {run_id}\nmode: enforce"
        return {
            "tool_name": "mcp_waypost_select_workflow",
            "mcp_context": {"server_name": "waypost", "tool_name": "select_workflow"},
            "tool_response": {
                "llmContent": [{"text": f"<a>\n{text}\n</a>"}],
                "returnDisplay": text,
            },
        }

    def ran(self, code):
        ending = f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7\n</untrusted_context>"
        return {"tool_response": {"llmContent": f"Output: a\nExit Code: 9\n(quoted)\n{ending}"}}


class Cursor(Codex):
    flags, shell, failed = (), "Shell", [False, True]
    start, before, after, stop = "sessionStart", "preToolUse", "postToolUse", "stop"
    briefing, denial, hold = "additional_context", "permission", "followup_message"

    def common(self, event, folder):
        return {"conversation_id": "s", "workspace_roots": [folder], "hook_event_name": event}

    def moves(self, run_id):
        return {"tool_name": "MCP:next_action", "tool_output": json.dumps({"run_id": run_id})}

    def ran(self, code):
        return {"hook_event_name": "postToolUseFailure", "error_message": "No"} if code else {}


class VsCode(Codex):
    flags, shell, hold = (), "run_in_terminal", "hookSpecificOutput reason"

    def common(self, event, folder):
        return {"sessionId": "s", "cwd": folder, "hookEventName": event}

    def moves(self, run_id):
        return {"tool_name": "mcp_waypost_get_next_step", "tool_response": f"run_id: {run_id}"}


def at(answer, keys):
    for key in keys.split():
        answer = answer[key]
    return answer


@pytest.mark.parametrize(
    "client", [Codex(), Gemini(), Cursor(), VsCode()], ids=lambda c: type(c).__name__
)
def test_each_client_is_briefed_observed_held_and_guarded(place, client):
    agent = lead(place, BOOK)

    def send(event, **fields):
        answer, complaint = hook(client.common(event, str(place.folder)) | fields, *client.flags)
        assert complaint == ""
        return answer

    assert agent.id in at(send(client.start), client.briefing)
    send(client.after, **client.moves(agent.id))
    for code in (0, 3):
        send(client.after, tool_name=client.shell, tool_input={"command": "ls"}, **client.ran(code))
    observed = [e for e in agent.events if type(e).__name__ == "ToolObserved"]
    assert [(each.step, each.failed) for each in observed] == [("look", f) for f in client.failed]
    assert "mend" in at(send(client.stop), client.hold)
    assert send(client.stop, stop_hook_active=True, loop_count=1) is None
    denied = send(client.before, tool_name=client.shell, tool_input=APPROVE)
    assert at(denied, client.denial) in ("deny", "block")


def test_a_call_counts_once_where_cursor_runs_claude_codes_hooks_too(place):
    agent, cursor = lead(place, BOOK), Cursor()
    init("--project", place.folder, "--client=claude", "--client=cursor", "--hooks")
    event = cursor.common(cursor.after, str(place.folder))
    for fields in (cursor.moves(agent.id), {"tool_name": "Read"}):
        assert hook(event | fields) == hook(event | fields, "--client", "cursor") == (None, "")
    assert [type(event).__name__ for event in agent.events].count("ToolObserved") == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"hook_event_name": "AroundTool"}, "no event named 'AroundTool'"),
        ({"hook_event_name": 7}, "not a hook event"),
        (
            {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"cmd": "ls"}},
            "no `command`",
        ),
    ],
)
def test_doctor_reports_an_event_that_the_hook_did_not_understand(place, fields, cause):
    folder = Path(place.folder)
    hook({"session_id": "s", "hook_event_name": "PreCompress"}, "--project", folder)
    assert list(check_hooks(folder, ())) == []
    assert hook({"session_id": "s"} | fields, "--project", folder)[0] is None
    (check,) = check_hooks(folder, ())
    assert check.status == "warning" and cause in check.message
