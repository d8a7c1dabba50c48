"""Scenarios of routines. No reply depends on a race: a wait ends at once, or never would."""

BRIDGE = {"bridge": "game", "bridge_request_ids": True}
PAUSE = [{"action": "BELL"}, {"action": "WAIT", "await_condition": "has_item:Key"}]
STEPS = (
    {"action": "SAY", "args": "${greeting}"},
    {"action": "SAY", "args": "Again", "repeat": 2},
    {"action": "TAKE", "args": "Grain", "await_condition": "has_item:Grain"},
    {"action": "TAKE", "args": "Flour", "repeat_until": "inventory_count:>=2"},
    {"action": "SAY", "repeat_until": "has_item:Gold", "max_iterations": 2},
    {"action": "DROP", "args": "Grain", "skip_if": "no_item:Grain"},
    {"action": "TRY", "args": "2", "on_failure": "retry:2"},
    {"action": "TRY", "args": "9", "on_failure": "retry:1"},
    {"action": "FAIL"},
    {"action": "FAIL", "on_failure": "abort"},
    {"action": "WAIT", "await_condition": "has_item:Gold", "timeout_ms": 1},
    {"mcp_tool": "get_dialogue"},
)
LOOPS = (
    {"enabled": True, "repeat_from_step": 1, "stop_conditions": ["inventory_count:>=3"]},
    {"enabled": True, "repeat_from_step": 1, "max_iterations": 2},
    {
        "inner": {
            "enabled": True,
            "start_step": 1,
            "end_step": 1,
            "exit_conditions": ["inventory_count:>=2"],
        }
    },
)


def wander(recorder):
    name = recorder.name
    steps = [{"action": "TAKE", "args": "Sack"}, *recorder.random.sample(STEPS, 3)]
    if pauses := recorder.chance(0.5):
        at = recorder.pick(1, 1, 2)
        steps[at:at] = PAUSE
    config = {
        "greeting": "Hello",
        "repeat_until_timeout_ms": 1,
        "strict_steps": recorder.chance(0.3),
    }
    routine = {
        "config": config,
        "steps": [{"id": f"s{n}", "phase": f"p{n // 3}"} | s for n, s in enumerate(steps, 1)],
    }
    routine |= recorder.maybe(0 if pauses else 0.6, loop=recorder.pick(*LOOPS))
    recorder.open({f"{name}.json": routine}, **BRIDGE)
    if recorder.chance(0.3):
        recorder.call("execute_routine", routine=name, start_step=recorder.pick("s2", "s2", "s99"))
    report = recorder.change("execute_routine", routine=name, max_loops=2)
    if recorder.chance(0.4):
        recorder.interrupt(report["run_id"])
    if recorder.chance(0.2):
        go_on(recorder, recorder.status(report["run_id"]))


def leave_a_command_in_doubt(recorder):
    steps = [{"action": "SAY"}, {"action": "HANG"}, {"action": "SAY"}]
    recorder.open({f"{recorder.name}.json": {"steps": steps}}, **BRIDGE)
    run_id = recorder.call("execute_routine", routine=recorder.name)["run_id"]
    assert recorder.call("execute_routine", run_id=run_id)["in_doubt"]
    if recorder.number:
        go_on(recorder, recorder.status(run_id))


def send_by_hand(recorder):
    """An actor has one open recording, so each of these scenarios has an actor of its own."""
    recorder.open({}, **BRIDGE, actor=f"tester-{recorder.name}")
    recorder.call("routines.save_routine", name=recorder.name)
    recorder.change("routines.send_command", command="TALK", await_condition="dialogue")
    recorder.change("routines.get_dialogue")
    recorder.change("routines.scan_widgets", filter_text="work")
    recorder.change("routines.click_text", text="Any work?")
    for _ in range(2):
        recorder.change("routines.click_continue")
    recorder.change("routines.query_nearby", radius=recorder.pick(3, 10))
    recorder.call("routines.send_command", command="SAY", await_condition="unheard_of")
    recorder.repeat_a_request()
    recorder.change("routines.save_routine", name=recorder.name, description="Ask for work.")
    recorder.call("execute_routine", routine=recorder.name)
    recorder.call("routines.send_command", command="TAKE Grain")
    recorder.call("routines.get_command_response")
    recorder.note_open_runs()


def go_on(recorder, status):
    if status["definition"] == "bridge":
        recorder.call("routines.save_routine", name="kept")
        return
    recorder.call("give", item="Key")
    choice = {"in_doubt": "skip"} if status["details"].get("in_doubt") else {}
    recorder.call("execute_routine", run_id=status["run_id"], **choice)
