"""A stand-in for Claude Code: it sends hooks the payloads that its documentation describes."""

import io
import json
import sys
from contextlib import redirect_stderr
from unittest.mock import patch

from waypost.adapters.inbound.hook.main import main


def payload(event, session, folder, **fields):
    return {
        "session_id": session,
        "transcript_path": f"{folder}/{session}.jsonl",
        "cwd": str(folder),
        "permission_mode": "default",
        "hook_event_name": event,
        **fields,
    }


def tool_use(session, folder, tool="Bash", error=None, **fields):
    call = {"tool_name": tool, "tool_input": {"command": "cat secret.txt"}, "tool_use_id": "t1"}
    if error:
        return payload("PostToolUseFailure", session, folder, **call | fields, error=error)
    output = {"tool_response": {"stdout": "top secret", "stderr": "", "interrupted": False}}
    return payload("PostToolUse", session, folder, **call | output | fields)


def hook(sent, *arguments):
    """Run the hook in this process, and give its answer and its stderr."""
    raw = sent if isinstance(sent, bytes) else json.dumps(sent).encode()
    stdin, stdout = io.TextIOWrapper(io.BytesIO(raw)), io.TextIOWrapper(io.BytesIO())
    with (
        patch.multiple(sys, stdin=stdin, stdout=stdout),
        redirect_stderr(io.StringIO()) as stderr,
    ):
        assert main(list(map(str, arguments))) == 0
    return json.loads(stdout.buffer.getvalue() or "null"), stderr.getvalue()


class Session:
    def __init__(self, place, name):
        self.folder, self.name = place.folder, name

    def send(self, sent):
        answer, complaint = hook(sent)
        assert complaint == ""
        return answer

    def starts(self, source="startup"):
        answer = self.send(payload("SessionStart", self.name, self.folder, source=source))
        assert answer is None or answer["hookSpecificOutput"]["hookEventName"] == "SessionStart"
        return answer and answer["hookSpecificOutput"]["additionalContext"]

    def uses(self, tool="Bash", **fields):
        assert self.send(tool_use(self.name, self.folder, tool, **fields)) is None

    def calls(self, tool, response, **arguments):
        self.uses(f"mcp__waypost__{tool}", tool_input=arguments, tool_response=response)

    def takes_up(self, run_id):
        self.calls("get_next_step", json.dumps({"run_id": run_id, "status": "step"}))

    def stops(self, again=False):
        fields = {"stop_hook_active": again, "last_assistant_message": "All done."}
        return self.send(payload("Stop", self.name, self.folder, **fields))
