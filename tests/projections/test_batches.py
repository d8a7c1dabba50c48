"""A projection's rows do not depend on how the log is cut into batches."""

from datetime import timedelta
from random import Random

import pytest
from msgspec import Raw

from tests.fixtures.histories import MONDAY
from waypost.application.eventstore.rebuild import Rebuild
from waypost.domain.core import events as e
from waypost.domain.core.record import Recorded
from waypost.domain.core.vocabulary import END, Mode
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.index import Index
from waypost.projections.runs.overview import Overview


def any_event(dice):
    step, other = dice.choice("abc"), dice.choice([*"abc", END])
    instance = dice.choice(["", step, f"{step}[2]"])
    result, outcome = dice.choice(["passed", "failed"]), dice.choice(["success", "abandoned"])
    usual = [
        e.ActionOpened(step, dice.choice([(), ("spec",)]), instance=instance),
        e.ActionClosed(step, result, "claimed", instance=instance),
        e.RecommendationFollowed((other,), other, shown=dice.random() < 0.8),
    ]
    rare = [
        e.RecommendationIgnored(dice.choice([(), (other,)]), step),
        e.StepSkipped(step, "Not needed", "caller", instance=instance),
        e.StepWithdrawn(step, "Too late", instance),
        e.ApprovalRequested(step, "gate", instance=instance),
        e.ApprovalGranted(step, "api", instance),
        e.ApprovalRejected(step, "api", "No", instance),
        e.TimerSet(step, instance, 60, pause=True),
        e.TimerEnded(step, instance),
        e.SessionJoined("session", instance),
        e.RunPaused("budget"),
        e.RunResumed(),
        e.RunFinished(outcome),
        e.OutcomeSet(outcome),
        e.RunReopened("d", (step,)),
        e.RequestAcknowledged(),
        e.Unreadable("step.closed.v1", "Changed"),
    ]
    return dice.choice(usual * 5 + rare)


def any_log(dice, length=400):
    """Interleaved runs of two versions, with any event at any point and a clock that slips."""
    versions, at = {}, MONDAY
    for position in range(1, length + 1):
        at += timedelta(minutes=dice.choice([0, 0, 0, 1, 2, 600, -500]))
        if not versions or dice.random() < 0.06:
            draw = dice.choice([None, None, e.Draw(1, "variant")])
            run_id = f"run-{len(versions)}"
            event = e.RunStarted("d", "playbook", dice.choice("xxxy"), Mode.ADVISE, draw=draw)
        else:
            run_id, event = dice.choice(list(versions)[-4:]), any_event(dice)
        versions[run_id] = version = versions.get(run_id, 0) + 1
        actor, call = dice.choice(["ann", "bob", "eve"]), Raw(dice.choice([b"", b"{}"]))
        yield Recorded("", at, actor, "mcp", event, call, None, position, run_id, version)


def rows(build, log, size):
    rebuilt = Rebuild(build)
    for start in range(0, len(log), size):
        rebuilt.fold(log[start : start + size])
    return {name: table.rows() for name, table in rebuilt.tables.items()}


@pytest.mark.parametrize("build", [Overview, Priors, Index])
def test_events_give_the_same_rows_one_by_one_and_in_batches(build):
    for seed in range(12):
        log = list(any_log(Random(seed)))
        one_by_one = rows(build, log, 1)
        assert any(one_by_one.values())
        assert rows(build, log, 7) == rows(build, log, len(log)) == one_by_one
