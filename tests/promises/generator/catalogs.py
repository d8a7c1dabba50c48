"""Scenarios of catalogs."""

TYPES = [
    {"name": "read", "description": "Read the report.", "suggested_next": ["try", "ask"]},
    {"name": "try", "suggested_next": ["try", "label"], "tools": ["add"]},
    {"name": "ask", "suggested_next": ["read"]},
    {"name": "label", "suggested_next": ["done"]},
    {"name": "done"},
]


def catalog_files(name, **keys):
    return {f"{name}.json": {"description": "Sort out a report.", "action_types": TYPES, **keys}}


def wander(recorder):
    recorder.open(catalog_files(recorder.name))
    _walk(recorder)


def _walk(recorder):
    reply = recorder.change("guidance.start", catalog=recorder.name, task="It hangs")
    run_id = reply["run_id"]
    for _ in range(recorder.random.randint(1, 9)):
        if recorder.chance(0.15):
            recorder.interrupt(run_id)
        anything = ["read", "try", "try", "label", "guess", "END"]
        choices = (recorder.chance(0.65) and reply.get("recommended")) or anything
        reply = recorder.change(
            "guidance.report",
            run_id=run_id,
            action_type=recorder.pick(*choices),
            **recorder.maybe(0.2, tool=recorder.pick("add", "shell")),
            **recorder.maybe(0.3, cost_usd=recorder.pick(0.25, 0.5, 2, -1), duration_ms=1_500),
            **recorder.maybe(0.2, input_tokens=120, output_tokens=30),
            **recorder.maybe(0.15, result="failed", note="No luck."),
            **recorder.maybe(0.06, is_done=True),
        )
        if reply.get("error") == "Run finished":
            return


def learn_from_an_import(recorder):
    name, rows = recorder.name, ["run_id,action,timestamp,outcome"]
    for n in range(7):
        outcome = recorder.pick("success", "success", "failure", "")
        steps = ["read", "label", *recorder.some("try", "ask")]
        rows += [f"T-{n},{s},2025-03-03T0{n}:0{k}:00Z,{outcome}" for k, s in enumerate(steps)]
    longer = [*rows, f"T-6,label,2025-03-03T07:00:00Z,{outcome}"]
    files = {"past.csv": "\n".join(rows), "longer.csv": "\n".join(longer)}
    recorder.open(catalog_files(name, learn=True), files)
    for file in ("past.csv", "past.csv", "longer.csv"):
        recorder.call("cli", words=["import", file, "--name", name])
    recorder.call("runs.listing", definition=name)
    recorder.call("priors", definition=name, after=["read"])
    recorder.call("cli", words=["evaluate", name])
    for _ in range(2):
        _walk(recorder)
    recorder.call("statistics.stats", definition=name)


def run_a_model(recorder):
    """The model is scripted. It runs out of turns, and the run is reopened."""
    recorder.open(catalog_files(recorder.name))
    replies = [
        {"action_type": "read", "thinking": "First things first."},
        {"action_type": "try", "tool_name": "add", "tool_args": {"a": 2, "b": 3}},
        {"action_type": "ask", "tool_name": "unheard_of", "tool_args": {}},
    ]
    trace = recorder.call("engine", catalog=recorder.name, task="Add up", replies=replies)
    replies = [{"action_type": "label"}, {"action_type": "done", "response": "It is 5."}]
    recorder.call("engine", catalog=recorder.name, run_id=trace["run_id"], replies=replies)


def pay_for_no_answer(recorder):
    recorder.open(catalog_files(recorder.name))
    replies = [{"action_type": "read"}]
    recorder.call("engine", catalog=recorder.name, task="Read", replies=replies, fails_at_usd=0.5)


def go_on(recorder, status):
    for action_type in (*status["details"]["recommended"][:1], "try", "label"):
        recorder.call("guidance.report", run_id=status["run_id"], action_type=action_type)
