"""Scenarios of bots."""

from tests.promises.generator.safeguards import HELD_CHECK, maybe_give_proof, some_safeguards

BEHAVIORS = ("outline", "write")
ACTIONS = ("initialize_project", "gather_context", "render_output")


def bot_files(name, safeguards, **config):
    """`safeguards` gives the extra keys of an action."""
    files = {f"{name}/bot_config.json": {"name": name, "behaviors": BEHAVIORS, **config}}
    for order, behavior in enumerate(BEHAVIORS, 1):
        actions = [
            {"name": action, "order": n, "instructions": [f"Do {action}."]} | safeguards(action)
            for n, action in enumerate(ACTIONS if order == 1 else ACTIONS[1:], 1)
        ]
        folder = f"{name}/behaviors/{behavior}"
        files[f"{folder}/behavior.json"] = {
            "order": order,
            "actions_workflow": {"actions": actions},
        }
    questions = f"{name}/behaviors/outline/guardrails/required_context/key_questions.json"
    return files | {questions: {"questions": ["Who reads it?"]}}


def wander(recorder):
    bot, files = recorder.name, {}
    if recorder.chance(0.25):
        skipped = recorder.pick("outline.gather_context", "_behavior.write")
        files["execution_settings.json"] = {f"{bot}.{skipped}": "skip"}
    if recorder.chance(0.25):
        done = {"action_state": f"{bot}.outline.{ACTIONS[0]}", "timestamp": "2025-03-02T09:15:00"}
        files["behavior_action_state.json"] = {
            "current_behavior": f"{bot}.outline",
            "current_action": f"{bot}.outline.gather_context",
            "completed_actions": [done],
        }
    definitions = bot_files(
        bot,
        lambda action: {} if action == ACTIONS[0] else some_safeguards(recorder, ACTIONS[1:2]),
        **recorder.maybe(0.15, gate_stages=True),
    )
    recorder.open(definitions, files, allow_verify=recorder.chance(0.7))
    if recorder.chance(0.15):
        recorder.call("bots.close_current_action", bot=bot)
    first = {"task": "An essay", "confirm": recorder.chance(0.75)}
    run_id = recorder.change("bots.action", bot=bot, parameters=first)["run_id"]
    maybe_give_proof(recorder)
    for _ in range(recorder.random.randint(3, 18)):
        reply = _move(recorder, run_id)
        run_id = reply.get("run_id") or run_id
        if reply.get("waiting_for") == "approval":
            if recorder.chance(0.4):
                break
            recorder.answer(run_id)
    recorder.call("read", path="behavior_action_state.json")


def _move(recorder, run_id):
    bot, action = recorder.name, recorder.pick(*ACTIONS, "unheard_of")
    match recorder.pick(*["work"] * 5, "close", "close", "jump", "jump", "other"):
        case "other":
            recorder.interrupt(run_id)
            return {}
        case "jump":
            where = {"behavior": recorder.pick(*BEHAVIORS)} | recorder.maybe(0.7, action=action)
            return recorder.change("bots.action", bot=bot, **where)
        case "work":
            parameters = {"confirm": True} | recorder.maybe(0.4, new_run=True)
            recorder.call("bots.action", bot=bot, parameters=parameters)
    return recorder.change(
        "bots.close_current_action",
        bot=bot,
        **recorder.maybe(0.15, action=action),
        **recorder.maybe(0.25, result="failed"),
        **recorder.maybe(0.4, note="Reviewed."),
    )


def leave_a_check_running(recorder):
    bot, checked = recorder.name, {"gather_context": {"verify": HELD_CHECK}}
    recorder.open(bot_files(bot, lambda action: checked.get(action, {})), allow_verify=True)
    recorder.call("hold_checks")
    for _ in range(3):
        recorder.call("bots.action", bot=bot, parameters={"confirm": True})
        reply = recorder.change("bots.close_current_action", bot=bot)
    assert reply["waiting_for"] == "verification"


def go_on(recorder, status):
    maybe_give_proof(recorder)
    for _ in range(5):
        recorder.call("bots.action", bot=recorder.name, parameters={"confirm": True})
        reply = recorder.call("bots.close_current_action", bot=recorder.name)
        if reply.get("waiting_for") == "approval":
            recorder.answer(status["run_id"])
        elif reply.get("status") != "failed" and not reply.get("next_action"):
            return
