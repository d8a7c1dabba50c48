"""Records every scenario from the `waypost` that this process imports, and saves the result."""

import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import waypost
from tests.fixtures.project import ROOT
from tests.promises.generator import bots, catalogs, dialogues, hooks, playbooks, routines
from tests.promises.generator.recorder import Recorder
from tests.promises.recordings.command_line import run_json
from tests.promises.recordings.frozen import Frozen

FAMILIES = {
    "playbook": (playbooks.wander, 78),
    "cap": (playbooks.fail_up_to_a_cap, 12),
    "check": (playbooks.leave_a_check_running, 9),
    "unnamed": (playbooks.call_without_run_ids, 3),
    "bot": (bots.wander, 33),
    "bot-check": (bots.leave_a_check_running, 3),
    "catalog": (catalogs.wander, 24),
    "history": (catalogs.learn_from_an_import, 3),
    "engine": (catalogs.run_a_model, 3),
    "dialogue": (dialogues.wander, 33),
    "digression": (dialogues.digress_and_correct_too_late, 3),
    "routine": (routines.wander, 24),
    "doubt": (routines.leave_a_command_in_doubt, 1),
    "by-hand": (routines.send_by_hand, 3),
    "hook": (hooks.observe_a_run, 2),
    "everyday": (hooks.observe_everyday_work, 1),
}
"""What makes each family's scenarios, and how many there are."""

GO_ON = {
    "playbook": playbooks.go_on,
    "bot": bots.go_on,
    "catalog": catalogs.go_on,
    "dialogue": dialogues.go_on,
    "routine": routines.go_on,
}


def freeze(folder, frozen):
    store, copy = folder / "events.db", folder / "copy.db"
    scenarios = []
    for family, (script, count) in FAMILIES.items():
        for number in range(count):
            with Recorder.new(family, number, folder / "new", store) as recorder:
                script(recorder)
            scenarios.append(recorder.scenario | {"run_ids": recorder.player.run_ids})
    checkpoint, runs = audit(store), listing(store)
    with closing(sqlite3.connect(store)) as database:
        database.execute("VACUUM")
    copy.write_bytes(store.read_bytes())
    for scenario in scenarios:
        with Recorder.resuming(scenario, folder / "resumed", copy) as recorder:
            resume(recorder, {run.run_id: run for run in runs})
    audit(copy)
    assert all(run.status == "finished" for run in listing(copy)), "a run was not resumed"
    everything = store.read_bytes() + json.dumps(scenarios).encode()
    for path in (folder, ROOT, Path(sys.prefix), Path(waypost.__file__).parent):
        assert str(path).encode() not in everything, f"{path} would be in the frozen files"
    frozen.save(store.read_bytes(), checkpoint, scenarios)
    tally = Counter((r.kind, r.waiting_for or r.status) for r in runs)
    for (kind, standing), count in sorted(tally.items()):
        print(f"{count:4} {kind} {standing}")


def resume(recorder, runs):
    """Take each open run to its end. A few finished ones are only read."""
    own = {f"<run {n}>": runs[i] for n, i in enumerate(recorder.player.run_ids, 1)}
    still_open = {alias: run for alias, run in own.items() if run.status != "finished"}
    if not still_open and recorder.chance(0.5):
        return
    if own["<run 1>"].definition == recorder.name and recorder.chance(0.3):
        recorder.call("statistics.stats", definition=recorder.name)
    recorder.call("runs.replay", run_id="<run 1>")
    for alias, run in still_open.items():
        GO_ON[run.kind](recorder, recorder.status(alias))
        outcome = recorder.pick("success", "failure")
        if "raised" in recorder.call("runs.finish", run_id=alias, outcome=outcome):
            recorder.call("runs.finish", run_id=alias, outcome="abandoned")
        recorder.call("statistics.adherence", run_id=alias)
    recorder.call("write_files")
    recorder.repeat_a_request()


def audit(store):
    code, (found,) = run_json(store.parent, "audit", "--store", store)
    assert not code, found["problems"]
    return found["checkpoint"]


def listing(store):
    with waypost.open(store.parent, store=store) as app:
        return app.runs.listing().runs


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        freeze(Path(temporary).resolve(), Frozen(Path(sys.argv[1])))
