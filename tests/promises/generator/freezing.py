"""Records every scenario from the installed checkout, and saves the result."""

import json
import shutil
import socket
import sqlite3
import sys
from collections import Counter
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import waypost
from tests.fixtures.project import ROOT
from tests.promises.generator import (
    bots,
    catalogs,
    dialogues,
    driving,
    evidence,
    graphs,
    hooks,
    playbooks,
    routines,
)
from tests.promises.generator.recorder import Recorder
from tests.promises.recordings.command_line import run_json
from tests.promises.recordings.coverage import lacking
from tests.promises.recordings.frozen import Frozen

PROJECTS = Path("/tmp/waypost-recording")
"""Events name their project's folder, so it is the same on every machine. Tests find it gone."""

FAMILIES = {
    "graph": (graphs.wander, 36),
    "feature": (graphs.build_a_feature, 4),
    "workers": (graphs.share_among_workers, 1),
    "timer": (graphs.leave_timers_running, 2),
    "command": (graphs.leave_a_command_running, 1),
    "retry": (graphs.retry_a_failure, 2),
    "tied": (evidence.edit_after_a_check, 2),
    "experiment": (evidence.try_a_variant, 2),
    "driven-gate": (driving.stop_at_a_gate, 2),
    "driven-loop": (driving.stop_within_a_loop, 1),
    "driven-fault": (driving.stop_at_a_fault, 1),
    "driven-takeover": (driving.take_over, 1),
    "driven-tasks": (driving.judge_a_list_of_tasks, 1),
    "playbook": (playbooks.wander, 24),
    "cap": (playbooks.fail_up_to_a_cap, 3),
    "check": (playbooks.leave_a_check_running, 3),
    "unnamed": (playbooks.call_without_run_ids, 1),
    "bot": (bots.wander, 12),
    "bot-check": (bots.leave_a_check_running, 1),
    "catalog": (catalogs.wander, 6),
    "history": (catalogs.learn_from_an_import, 1),
    "engine": (catalogs.run_a_model, 1),
    "silence": (catalogs.pay_for_no_answer, 1),
    "dialogue": (dialogues.wander, 18),
    "digression": (dialogues.digress_and_correct_too_late, 1),
    "handoff": (dialogues.ask_for_two_things_and_a_person, 1),
    "routine": (routines.wander, 12),
    "doubt": (routines.leave_a_command_in_doubt, 2),
    "by-hand": (routines.send_by_hand, 1),
}
"""What makes each family's scenarios, and how many there are.

A script may return a function, which makes the first calls once the store is frozen. These are
recorded with the clock set back, so that every timer and lease has run out by any later day.
"""

HOOKS = {"hook": (hooks.observe_a_run, 1), "everyday": (hooks.observe_everyday_work, 1)}
"""A hook is a process of its own, with the real clock."""

GO_ON = {
    "playbook": playbooks.go_on,
    "bot": bots.go_on,
    "catalog": catalogs.go_on,
    "dialogue": dialogues.go_on,
    "routine": routines.go_on,
}


class MonthAgo:
    @staticmethod
    def now(zone):
        return datetime.now(zone) - timedelta(days=30)


def freeze(frozen: Frozen):
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        store, copy = folder / "events.db", folder / "copy.db"
        with _anywhere():
            with patch("waypost.adapters.project.datetime", MonthAgo):
                recorded = list(record(FAMILIES, store))
            recorded += record(HOOKS, store)
        checkpoint, runs = audit(store), listing(store)
        with waypost.open(folder, store=store) as app:
            assert not (missing := lacking(app)), f"No scenario stores {', '.join(missing)}"
        with closing(sqlite3.connect(store)) as database:
            database.execute("VACUUM")
        shutil.copy(store, copy)
        for scenario, afterwards in recorded:
            with Recorder.resuming(scenario, folder / "resumed", copy) as recorder:
                resume(recorder, afterwards)
        audit(copy)
        assert all(run.status == "finished" for run in listing(copy)), "a run was not resumed"
        assert not PROJECTS.exists(), "a resumed run wrote outside its project"
        scenarios = [scenario for scenario, _ in recorded]
        everything = store.read_bytes() + json.dumps(scenarios).encode()
        for own in (folder, ROOT, sys.prefix, sys.base_prefix, f'"{socket.gethostname()}:'):
            assert str(own).encode() not in everything, f"{own} would be in the frozen files"
        frozen.save(store.read_bytes(), checkpoint, scenarios)
    tally = Counter((r.kind, r.waiting_for or r.status) for r in runs)
    for (kind, standing), count in sorted(tally.items()):
        print(f"{count:4} {kind} {standing}")


@contextmanager
def _anywhere():
    """Neither this machine's name nor a folder of its own is stored."""
    PROJECTS.mkdir()
    try:
        with patch("socket.gethostname", lambda: "recording.invalid"):
            yield
    finally:
        shutil.rmtree(PROJECTS)


def record(families, store):
    for family, (script, count) in families.items():
        for number in range(count):
            with Recorder.new(family, number, PROJECTS, store) as recorder:
                afterwards = script(recorder)
            player = recorder.player
            known = {"run_ids": player.run_ids, "tickets": player.tickets}
            yield recorder.scenario | known, afterwards


def resume(recorder, afterwards):
    """Take each open run to its end, and read the finished ones."""
    aliases = [f"<run {n}>" for n, _ in enumerate(recorder.player.run_ids, 1)]
    if afterwards:
        afterwards(recorder)
    for alias in aliases:
        if (status := recorder.status(alias))["status"] == "finished":
            continue
        by_ticket = "ticket" in (status["next_call"] or {}).get("arguments", ())
        (graphs.go_on if by_ticket else GO_ON[status["kind"]])(recorder, status)
        outcome = recorder.pick("success", "failure")
        if "raised" in recorder.call("runs.finish", run_id=alias, outcome=outcome):
            recorder.call("runs.finish", run_id=alias, outcome="abandoned")
        recorder.call("statistics.adherence", run_id=alias)
    for alias in aliases[:1]:
        recorder.call("runs.replay", run_id=alias)
        if recorder.family in FAMILIES:  # a hook's step counts as left open only on a later day
            recorder.call("statistics.stats", definition=recorder.name)
    recorder.call("write_files")
    recorder.repeat_a_request()


def audit(store):
    code, (found,) = run_json(store.parent, "audit", "--store", store)
    assert not code, found["problems"]
    return found["checkpoint"]


def listing(store):
    with waypost.open(store.parent, store=store) as app:
        return app.runs.listing().runs
