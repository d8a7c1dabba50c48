"""Scenarios of playbooks."""

from tests.promises.generator.safeguards import HELD_CHECK, maybe_give_proof, some_safeguards

STEPS = ("plan", "draft", "build", "test", "review", "ship")
CONTEXT = ("brief", "budget", "hotfix", "plan_done")


def some_playbook(recorder):
    names, steps = STEPS[: recorder.random.randint(3, 6)], []
    for n, name in enumerate(names):
        needs = (
            recorder.maybe(0.3, requiredContext=[recorder.pick("brief", f"{names[n - 1]}_done")])
            | recorder.maybe(0.15, optionalContext=["budget"])
            | recorder.maybe(0.2, skipConditions=["hotfix"])
            | recorder.maybe(0.15, mcpServers=[recorder.pick("git", "browser")])
        )
        steps.append(
            {"id": name, "prompt": f"Do the {name}.", "outputs": [f"{name}_done"]}
            | {"prerequisites": needs}
            | recorder.maybe(0.25, required=False)
            | recorder.maybe(0.2 * bool(n), dependencies=[names[n - 1]])
            | some_safeguards(recorder, [*names[: n + 1], *names[:n], names[-1]])
        )
    phases = [{"phase": "early", "steps": steps[:2]}, {"phase": "late", "steps": steps[2:]}]
    phases[1] |= recorder.maybe(0.15, required=False)
    execution = recorder.pick({"allowSkipping": False}, {"requireExplicitApproval": True})
    return (
        {"name": "Make a thing", "description": "Plan a thing and ship it.", "category": "making"}
        | recorder.pick({"steps": steps}, {"phases": phases})
        | recorder.maybe(0.1, gate_stages=True)
        | recorder.maybe(0.1, strict=True)
        | recorder.maybe(0.2, execution=execution)
        | recorder.maybe(0.15, skipConditions=[{"condition": "trivial", "message": "Just do it."}])
    )


def wander(recorder):
    playbook = some_playbook(recorder)
    recorder.open({f"{recorder.name}.json": playbook}, allow_verify=recorder.chance(0.7))
    if recorder.chance(0.1):
        recorder.call("playbooks.available", task_description=recorder.pick("", "ship a thing"))
        recorder.call("playbooks.select", workflow_id="unheard-of")
    run_id = recorder.change(
        "playbooks.select",
        workflow_id=recorder.name,
        task="A birdhouse",
        available_context=recorder.some(*CONTEXT[:3]),
        **recorder.maybe(0.3, mcp_servers=recorder.some("git", "browser")),
        **recorder.maybe(0.25, strict=True),
        **recorder.maybe(0.1, mode=recorder.pick("enforce", "advise", "observe")),
    )["run_id"]
    maybe_give_proof(recorder)
    position = 0
    for _ in range(recorder.random.randint(2, 14)):
        reply = _move(recorder, run_id, position)
        position = reply.get("next_step", position)
        if reply.get("waiting_for") == "approval":
            if recorder.chance(0.4):
                return
            if recorder.chance(0.75):
                recorder.answer(run_id)
        elif reply.get("status") == "finished" or reply.get("error") == "Run finished":
            recorder.interrupt(run_id)
            return


def _move(recorder, run_id, position):
    move = recorder.pick(*["next"] * 6, *["fail"] * 3, "jump", "back", "skip", "other", "other")
    if move == "other":
        recorder.interrupt(run_id)
        return {}
    if move == "skip":
        reason = recorder.pick("Not needed", "Done before", "")
        return recorder.change("playbooks.skip_step", run_id=run_id, reason=reason)
    offset = {"jump": recorder.pick(1, 2, 9), "back": -recorder.pick(1, 2, 3)}.get(move, 0)
    return recorder.change(
        "playbooks.next_step",
        run_id=run_id,
        current_step=position + offset,
        **({"result": "failed"} if move == "fail" else {}),
        **recorder.maybe(0.4, note=recorder.pick("It went well.", "Two edges are rough ✂")),
        **recorder.maybe(0.15, available_context=recorder.some(*CONTEXT)),
    )


def fail_up_to_a_cap(recorder):
    steps = [{"id": name, "prompt": f"Do the {name}."} for name in ("build", "test", "ship")]
    steps[1]["on_failure"] = {"goto": "build", "max": recorder.pick(0, 1, 2)}
    steps[1] |= recorder.maybe(0.4, verify={"files": ["proof"]})
    recorder.open({f"{recorder.name}.json": {"name": "Looping", "steps": steps}})
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name)["run_id"]
    position = 0
    for more_rounds in (*recorder.some(True), False):
        reply = {"waiting_for": None}
        while not reply["waiting_for"]:
            result = "failed" if position == 2 else "passed"
            reply = recorder.change(
                "playbooks.next_step", run_id=run_id, current_step=position, result=result
            )
            position = reply["next_step"]
        if more_rounds:
            recorder.call("answer", run_id=run_id, approved=True)


def leave_a_check_running(recorder):
    steps = [{"id": name, "prompt": f"Do the {name}."} for name in ("build", "test", "ship")]
    steps[1] |= {"verify": HELD_CHECK} | recorder.maybe(0.4, approval="required")
    steps[1] |= recorder.maybe(0.6, on_failure={"goto": "build", "max": recorder.pick(0, 1)})
    recorder.open({f"{recorder.name}.json": {"name": "Checked", "steps": steps}}, allow_verify=True)
    run_id = recorder.call("playbooks.select", workflow_id=recorder.name)["run_id"]
    recorder.call("hold_checks")
    for position in (0, 1, 2, 2):
        reply = recorder.change("playbooks.next_step", run_id=run_id, current_step=position)
    assert reply["waiting_for"] == "verification"
    recorder.status(run_id)


def call_without_run_ids(recorder):
    steps = "".join(f"  - {{id: {name}, prompt: Do the {name}.}}\n" for name in STEPS[:3])
    recorder.open({f"{recorder.name}.yml": f"name: Plain\nsteps:\n{steps}"})

    def ask(position):
        recorder.change("playbooks.next_step", workflow_id=recorder.name, current_step=position)

    for position in (1, 0, 1):
        ask(position)
    edited = f"name: Edited\nsteps:\n{steps.replace('draft', 'sketch')}"
    recorder.call("write", path=f".waypost/definitions/{recorder.name}.yml", text=edited)
    recorder.call("playbooks.select", workflow_id=recorder.name, task="A second one")
    ask(0)
    recorder.call("restart")
    ask(2)
    recorder.call("cli", words=["diff", recorder.name])


def go_on(recorder, status):
    run_id, position = status["run_id"], status["next_call"]["arguments"]["current_step"]
    maybe_give_proof(recorder)
    for _ in range(6):
        reply = recorder.call("playbooks.next_step", run_id=run_id, current_step=position)
        position = reply.get("next_step", position)
        if reply.get("waiting_for") == "approval":
            recorder.answer(run_id)
        elif reply.get("status") != "step":
            return
