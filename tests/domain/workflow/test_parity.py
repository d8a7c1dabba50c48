"""On a plain list of steps, the graph's rules decide what version 1 did."""

import os
from functools import reduce
from random import Random

from waypost.domain import registry
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow import commands
from waypost.domain.workflow.evolve import evolve
from waypost.domain.workflow.process import Process, Stage
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Route, Step, Verify

SEEDS = int(os.environ.get("WAYPOST_TEST_SEEDS", 600))
CONTEXT = ["brief", "quick", "made"]


def some(random, values, chance=0.15):
    return tuple(value for value in values if random.random() < chance)


def plain_run(random):
    size, mode, is_bot = random.randint(1, 5), random.choice(list(Mode)), random.random() < 0.4
    steps = []
    for n in range(size):
        verify = Verify(("proof",)) if random.random() < 0.25 else None
        route = Route(f"s{random.randrange(size)}", random.randint(0, 2))
        may_lack = not (verify and mode is Mode.ENFORCE)  # there version 2 differs on purpose
        step = Step(
            f"s{n}", f"stage{n // 2}", "Do it.", random.random() < 0.7,
            needs=some(random, CONTEXT) if may_lack else (),
            outputs=some(random, ["made"], 0.3), skip_flags=some(random, ["quick"]),
            approval=random.random() < 0.2, verify=verify,
            on_failure=route if random.random() < 0.3 else None,
        )  # fmt: skip
        steps.append(step)
    process = Process(
        kind="bot" if is_bot else "playbook", name="book", steps=tuple(steps),
        stages=tuple(Stage(name) for name in dict.fromkeys(step.stage for step in steps)),
        strict=random.random() < 0.2, allow_skipping=random.random() < 0.8,
        gate_stages_under_enforce=is_bot and random.random() < 0.5,
    )  # fmt: skip
    return Workflow(definition=process, mode=mode)


def any_command(random, run):
    size, visit = len(run.definition.steps), run.visit
    result = random.choice(["passed", "passed", "failed"])
    if visit.waiting and random.random() < 0.6:
        return commands.Answer(visit.number, result == "passed", "api", "No" * (result == "failed"))
    if visit.checking and random.random() < 0.6:
        return commands.RecordCheck(visit.number, random.choice([result, "unverified"]), "Out")
    if random.random() < 0.05:
        return Finish(random.choice(["success", "success", "failure"]))
    if run.definition.kind == "bot":
        if not run.active or random.random() < 0.4:
            return commands.Fetch(random.choice(["", "", f"s{random.randrange(size)}"]))
        return commands.Close("", result, "Note")
    if random.random() < 0.15:
        return commands.Skip("Because")
    position = random.choice([run.position + 1] * 3 + [random.randrange(size + 2)])
    return commands.Advance(position, some(random, CONTEXT), result, random.choice(["", "Note"]))


def decided(version, run, command):
    try:
        return list(registry.rules_for("playbook", version).decide(run, command))
    except WaypostError as refusal:
        return refusal.error, refusal.message


def test_both_versions_decide_the_same_events_and_refusals():
    events_seen = set()
    for seed in range(SEEDS):
        random = Random(seed)
        run, given = plain_run(random), []
        for _ in range(25):
            given.append(command := any_command(random, run))
            outcome = decided(2, run, command)
            assert outcome == decided(1, run, command), (seed, run.mode, run.definition, given)
            if isinstance(outcome, list):
                run = reduce(evolve, outcome, run)
                events_seen.update(map(type, outcome))
    assert len(events_seen) > 12
