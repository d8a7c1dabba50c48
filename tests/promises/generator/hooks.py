"""Scenarios of what Claude Code's hooks observe."""


def observe_a_run(recorder):
    steps = [{"id": name, "prompt": f"Do the {name}."} for name in ("fix", "test", "ship")]
    settings = {".waypost/config.toml": "hook_details = true\n"}
    recorder.open({f"{recorder.name}.json": {"name": "Watched", "steps": steps}}, settings)
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name)["run_id"]
    recorder.call("playbooks.next_step", run_id=run_id)
    _uses(recorder, "mcp__waypost__get_next_step", tool_response={"run_id": run_id})
    _uses(recorder, "Edit", tool_input={"file": "cart.py"})
    recorder.call("playbooks.next_step", run_id=run_id, current_step=1)
    _uses(recorder, "Bash", "PostToolUseFailure", error="Exit code 1")
    recorder.call("hook", event={"hook_event_name": "Stop", "session_id": recorder.name})


def observe_everyday_work(recorder):
    recorder.open({})
    _uses(recorder, "Read", duration_ms=12)
    _uses(recorder, "Bash", "PostToolUseFailure", error="Exit code 1")
    _uses(recorder, "Grep", agent_id="scout")
    recorder.call("runs.listing", definition="everyday")
    recorder.call("statistics.adherence", definition="everyday")


def _uses(recorder, tool, name="PostToolUse", **fields):
    event = {"hook_event_name": name, "session_id": recorder.name, "tool_name": tool}
    recorder.call("hook", event=event | fields)
