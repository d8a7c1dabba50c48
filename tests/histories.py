"""Made-up histories on a clock that the test turns, written as real events."""

import random
from datetime import UTC, datetime, timedelta

from waypost.application.eventstore.batch import Batch
from waypost.domain.core import events
from waypost.domain.core.record import Recorded
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided.catalog import ActionType, Catalog

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)

SHIP = """
name: Ship a change
description: Take a change from a ticket to production.
steps:
  - {id: plan, prompt: Plan it.}
  - id: design
    prompt: Sketch it.
    prerequisites: {requiredContext: [ticket]}
  - {id: build, prompt: Build it.}
  - id: test
    prompt: Test it.
    verify: {files: [green]}
    on_failure: {goto: build, max: 9}
  - {id: document, prompt: Write it down.}
  - {id: review, prompt: Show it., approval: required}
"""


class Clock:
    def __init__(self):
        self.now = MONDAY

    def __call__(self):
        return self.now

    def turn(self, **span):
        self.now += timedelta(**span)


class Team:
    """Drives the playbook above through the Python API."""

    def __init__(self, place):
        self.place, self.clock = place, Clock()
        place.define("ship.yml", SHIP)
        self.app = place.open(actor="agent")
        self.app.workspace.clock = self.app.workspace.runs._clock = self.clock

    def ship(self, task="", fails=0, skip="", stop="", outcome="success", wait=30, **minutes):
        """One run. Each step takes its `minutes`, or 2. It stops with `stop` in hand."""
        books, green = self.app.playbooks, self.place.folder / "green"
        run_id = books.select("ship", task=task).run_id
        reply = books.next_step(run_id, 0)
        while reply.status != "finished" and (step := reply.step.id) != stop:
            if step == "document" and skip:
                reply = books.skip_step(run_id, skip)
                continue
            if step == "test":
                green.unlink(missing_ok=True) if fails > 0 else green.touch()
                fails -= 1
            self.clock.turn(minutes=minutes.get(step, 2))
            position = reply.next_step
            reply = books.next_step(run_id, position)
            if reply.status == "waiting":
                self.clock.turn(minutes=wait)
                self.app.approvals.answer(self.app.approvals.pending(run_id), approved=True)
                self.clock.turn(minutes=wait)
                reply = books.next_step(run_id, position)
        if outcome:
            self.app.runs.finish(run_id, outcome)
        return run_id

    def stats(self):
        return self.app.statistics.stats("ship").definitions[0]


def records(*timed, run_id="r", name="d", digest="v1", start=MONDAY, channel="api"):
    """A run's records. A number among the events moves the clock on by that many minutes."""
    found, at = [], start
    for event in (events.RunStarted(name, "catalog", digest, Mode.ADVISE), *timed):
        if isinstance(event, events.Event):
            version = len(found) + 1
            found.append(Recorded("", at, "agent", channel, event, run_id=run_id, version=version))
        else:
            at += timedelta(minutes=event)
    return found


def crowd(app, runs, types, days=90, name="support"):
    """Append many runs of a catalog in few transactions. Its adherence rises with an edit."""
    dice, names = random.Random(7), [f"action_{n:02}" for n in range(types)]
    following = {a: dice.sample(names, 2) for a in names}
    catalogs = [
        Catalog(
            kind="catalog",
            name=name,
            description=description,
            action_types=tuple(ActionType(a, suggested_next=following[a]) for a in names),
        )
        for description in ("Answer a ticket.", "Answer a customer's ticket.")
    ]
    batch = Batch("agent", "api")
    for number in range(runs):
        catalog = catalogs[late := number * 2 >= runs]
        at = MONDAY + timedelta(days=days * number / runs)
        if number in (0, (runs + 1) // 2):
            app.workspace.runs.pins.add_unless_stored(batch, catalog, at)
        told, step = [events.RunStarted(name, "catalog", catalog.digest, Mode.ADVISE)], names[0]
        for _ in range(dice.randint(2, 8)):
            size = 1 + names.index(step) % 7
            cost = events.Cost(dice.random() * size / 50) if size > 1 else None
            ms = dice.lognormvariate(8, 0.5) * size
            told.append(events.ActionClosed(step, "passed", "claimed", cost=cost, duration_ms=ms))
            meant = tuple(following[step])
            step = dice.choice(meant if dice.random() < 0.7 + 0.15 * late else names)
            verdict = (
                events.RecommendationFollowed if step in meant else events.RecommendationIgnored
            )
            told.append(verdict(meant, step))
        told[-1] = events.RunFinished(dice.choice(["success"] * 6 + ["failure", "abandoned"]))
        batch.add(f"{dice.getrandbits(64):016x}", 0, "", [(at, event) for event in told])
        if number % 200 == 199 or number == runs - 1:
            batch.commit(app.workspace.log)
            batch = Batch("agent", "api")
