"""One finished run of each of the five kinds, mostly from the starters."""

import shutil
from threading import Thread

from tests.bots import write_bot
from tests.record.rig import plain_runs
from tests.support import ROOT
from waypost.adapters.outbound.bridge.mailbox import Mailbox
from waypost.adapters.outbound.simulation.program import Manner, Simulation

STARTERS = ROOT / "adapters/starters"
HANDLERS = "waypost.adapters.starters.expenses"
SECRET = "Ms Quillfeather"


def say(app, conversation, **slots):
    commands = [{"type": "set_slot", "slot": slot, "value": v} for slot, v in slots.items()]
    return app.dialogues.turn(conversation, commands)


def converse(place, conversation="talk"):
    """A claim with a value that a validator refuses, an action's result and a confirmation."""
    shutil.copy(STARTERS / "definitions/expenses.yml", place.definitions)
    app = place.open(handlers=HANDLERS)
    app.dialogues.turn(conversation, [{"type": "claim_expense"}])
    for slots in ({"category": "yachts"}, {"category": "meals"}, {"amount": 90}):
        say(app, conversation, **slots)
    say(app, conversation, approver=SECRET)
    reply = app.dialogues.turn(conversation, [{"type": "affirm"}])
    assert reply.messages[0].startswith("Filed as")
    return reply.run_id


def investigate(place):
    shutil.copy(STARTERS / "definitions/investigate.yml", place.definitions)
    guidance = place.open().guidance
    run_id = guidance.start("investigate", "Why is it slow?").run_id
    for action in ("frame", "gather", "experiment", "conclude", "done"):
        guidance.report(run_id, action, cost_usd=0.25, duration_ms=1_500, input_tokens=10)
    return run_id


def drive_bot(place):
    write_bot(place.definitions, "C", actions=["gather", "render"])
    bots = place.open().bots
    for _ in range(4):
        run_id = bots.action("story_bot").run_id
        bots.close_current_action("story_bot")
    return run_id


def cook(place):
    shutil.copy(STARTERS / "simulation/help-the-cook.yml", place.definitions)
    (folder := place.folder / "game").mkdir()
    app = place.open(bridge=folder)
    game = Simulation(Mailbox.of(folder, app.settings), Manner(), lambda _: None)
    (playing := Thread(target=game.run)).start()
    try:
        report = app.routines.execute_routine("help-the-cook")
    finally:
        game.stop.set()
        playing.join()
    assert report.success
    return report.run_id


def every_kind(place):
    return {
        "playbook": plain_runs(place, 1)[0],
        "bot": drive_bot(place),
        "catalog": investigate(place),
        "dialogue": converse(place),
        "routine": cook(place),
    }
