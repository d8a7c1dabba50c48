"""What must be true of a store after its faults. The log is read with SQL, and not by waypost."""

import hmac
import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from datetime import datetime
from typing import NamedTuple

from tests.faults.campaign.site import GATES, PAUSE_SECONDS, TALLY_STEPS

STEPS = ["plan", "build[1]", "build[2]", "build[3]", "test", "pause", *GATES, "ship"]


class Event(NamedTuple):
    run_id: str
    topic: str
    at: datetime
    data: dict
    is_first: bool
    """Of its command."""
    transaction: str
    """Only PostgreSQL tells."""

    @property
    def instance(self):
        return self.data.get("instance") or self.data.get("step")


def read_log(store, postgres=None):
    select = "SELECT originator_id, topic, state, {} FROM {} ORDER BY {}".format
    if postgres:
        table = f"{store.rpartition('=')[2]}.stored_events"
        rows = postgres.sql(select("xmin::text", table, "notification_id"))
    else:
        with closing(sqlite3.connect(store)) as connection:
            rows = connection.execute(select("''", "stored_events", "rowid")).fetchall()
    return [
        Event(run_id, topic[:-3], datetime.fromisoformat(s["at"]), s["data"], "call" in s, xmin)
        for run_id, topic, state, xmin in rows
        for s in [json.loads(state)]
    ]


def problems(log, receipts):
    runs = defaultdict(list)
    for event in log:
        runs[event.run_id].append(event)
    (experiment,) = (event.data for event in _of(log, "experiment.started"))
    found = [*_lost_or_doubled(log, receipts), *_answers(log, receipts)]
    for start in _of(log, "run.started"):
        events = runs[start.run_id]
        wrong = [*_unfinished(events)]
        if start.data["definition"] == "work":
            wrong += [*_gates(events), *_timers(events), *_arm(start, experiment, receipts)]
        found += [f"run {start.run_id}: {each}" for each in wrong]
    return found


def audit_problems(site):
    """The saved projections that the victims left must equal those that are folded afresh."""

    def ask(*arguments):
        done = site.command(*arguments, "--json")
        found = json.loads(done.stdout)
        if done.exit_code or found.get("not_decided_again"):
            wrong.append(f"{' '.join(arguments)} failed: {done.output}")
        return found

    def views():
        return {view: ask(*view.split()) for view in ("stats", "runs", "experiment show work")}

    wrong = []
    before = views()
    ask("audit", "--rebuild")
    return wrong + [f"a rebuild changed `{k}`" for k, v in views().items() if v != before[k]]


def counts(log, receipts):
    said = {event.data.get(key): event.at for event in log[::-1] for key in _SAID_IN}
    commands = Counter(event.transaction for event in log if event.is_first and event.transaction)
    return {
        "events": len(log),
        "runs": len(_of(log, "run.started")),
        "steps": len(receipts.notes + receipts.skips + receipts.printed),
        "answers": len(_of(log, "approval.granted")),
        "timers": sum(event.data.get("fired", False) for event in _of(log, "timer.ended")),
        "unheard": sum(said[key] < at for key, at in receipts.cut_off.items() if key in said),
        "shared commits": sum(size > 1 for size in commands.values()),
    }


_SAID_IN = ("task", "note", "reason", "comment")


def _of(events, *topics):
    return [event for event in events if event.topic in topics]


def _differences(what, acknowledged, stored):
    acknowledged, stored = Counter(acknowledged), Counter(stored)
    yield from (f"lost {what}: {each}" for each in acknowledged - stored)
    yield from (f"doubled or invented {what}: {each}" for each in stored - acknowledged)


def _lost_or_doubled(log, receipts):
    """Every call was repeated until it was answered, so the log must hold just what was heard."""
    started = [(event.data["task"], event.run_id) for event in _of(log, "run.started")]
    yield from _differences("run", receipts.runs.items(), started)
    skipped = [(event.run_id, event.data["reason"]) for event in _of(log, "step.skipped")]
    yield from _differences("skip", receipts.skips, skipped)

    closed = _of(log, "step.closed")
    last_turns = {(run_id, key): answer for run_id, key, answer in receipts.turns}
    heard = [*receipts.notes, *((*step, answer) for step, answer in last_turns.items())]
    by_agents = [e for e in closed if e.data["step"] in ("plan", "build", "review", "ship")]
    notes = [(event.run_id, event.instance, event.data.get("note")) for event in by_agents]
    yield from _differences("step", heard, notes)
    results = Counter((event.run_id, event.instance, event.data["result"]) for event in closed)
    yield from (f"lost driven step: {each}" for each in Counter(receipts.printed) - results)


def _answers(log, receipts):
    granted = [(e.data.get("comment"), e.run_id, e.instance) for e in _of(log, "approval.granted")]
    expected = [
        (comment, run_id, instance)
        for stored in [set(granted)]
        for comment, (run_id, instance, outcome) in receipts.answers.items()
        if outcome == "taken" or (outcome == "unknown" and (comment, run_id, instance) in stored)
    ]
    return _differences("answer", expected, granted)


def _unfinished(events):
    is_work = events[0].data["definition"] == "work"
    steps = STEPS if is_work else [f"s{n}" for n in range(TALLY_STEPS)]
    ended = [event.instance for event in _of(events, "step.closed", "step.skipped")]
    if sorted(ended) != sorted(steps):
        yield f"its steps did not each end once: {ended}"
    outcomes = [event.data["outcome"] for event in _of(events, "run.finished")]
    if outcomes != ["success" if is_work else None]:
        yield f"it did not finish once, as it should: {outcomes}"


def _gates(events):
    unanswered = set(GATES)
    for event in events:
        if event.topic == "approval.granted":
            unanswered.discard(event.instance)
        is_closed = event.topic == "step.closed" and event.instance in unanswered
        if is_closed or (unanswered and event.instance == "ship"):
            yield f"a gate was passed without an answer, by {event.topic} of {event.instance}"


def _timers(events):
    timer = [e for e in _of(events, "timer.set", "timer.ended") if e.instance == "pause"]
    fired = [event for event in _of(events, "timer.ended") if event.data.get("fired")]
    is_once = len(timer) == 2 and fired == timer[1:]
    if not is_once or (timer[1].at - timer[0].at).total_seconds() < PAUSE_SECONDS:
        yield "its timer did not fire once and on time"


def _arm(start, experiment, receipts):
    is_variant = hmac.digest(experiment["seed"].encode(), start.run_id.encode(), "sha256")[0] & 1
    arm, other = ("variant", "current") if is_variant else ("current", "variant")
    stored = start.data["draw"]["arm"], start.data["digest"]
    is_heard = (start.run_id, arm) in receipts.arms and (start.run_id, other) not in receipts.arms
    if stored != (arm, experiment[arm]) or not is_heard:
        yield f"it left the {arm} arm"
