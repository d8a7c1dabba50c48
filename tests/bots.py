"""One small bot, written out in each of the three layouts."""

import json

SIX = [
    "initialize_project",
    "gather_context",
    "decide_planning_criteria",
    "build_knowledge",
    "render_output",
    "validate_rules",
]
BEHAVIORS = ["shape", "prioritization"]
STATE_FILE = {
    "A": "workflow_state.json",
    "B": "workflow_state.json",
    "C": "behavior_action_state.json",
}


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data), "utf-8")


def write_bot(root, layout, name="story_bot", actions=SIX):
    """Write a bot below `root` and return its folder."""
    bot = root / "bots" / name
    newest = layout == "C"
    listed = sorted(BEHAVIORS) if newest else BEHAVIORS
    write(
        bot / ("bot_config.json" if newest else "config/bot_config.json"),
        {"name": name, "behaviors": listed},
    )
    for n, action in enumerate(actions, 1):
        base = (
            root / "base_actions" / action
            if newest
            else root / "bots/base_bot/base_actions" / f"{n}_{action}"
        )
        config = {"name": action, "workflow": True, "order": n}
        instructions = {
            "instructions": [f"Base of {action} for {{bot}}, {{behavior}}.", "{{slot}}"]
        }
        write(base / "action_config.json", config | instructions if newest else config)
        if not newest:
            write(base / "instructions.json", {"actionName": action} | instructions)
    for n, behavior in enumerate(BEHAVIORS, 1):
        folder = behavior_folder(bot, layout, behavior)
        about = {"behaviorName": behavior, "instructions": [f"All of {behavior}."]}
        if layout == "A":
            write(folder / "instructions.json", about)
            continue
        entries = [
            {"name": a, "order": k, "instructions": [f"Own {a}."]} for k, a in enumerate(actions, 1)
        ]
        order = {"order": 10 * n} if newest else {}
        write(
            folder / "behavior.json",
            about | order | {"actions_workflow": {"actions": entries[::-1]}},
        )
    return bot


def behavior_folder(bot, layout, behavior):
    number = "" if layout == "C" else f"{BEHAVIORS.index(behavior) + 1}_"
    return bot / "behaviors" / f"{number}{behavior}"


def write_state(place, layout, current, done=(), **other):
    state = {
        "current_behavior": f"story_bot.{current.partition('.')[0]}",
        "current_action": f"story_bot.{current}",
        "completed_actions": [
            {"action_state": f"story_bot.{step}", "timestamp": "2026-03-02T09:15:00"}
            for step in done
        ],
    }
    write(place.folder / STATE_FILE[layout], state | other)
    return place.folder / STATE_FILE[layout]


def history(path):
    return [entry["action_state"] for entry in json.loads(path.read_text())["completed_actions"]]
