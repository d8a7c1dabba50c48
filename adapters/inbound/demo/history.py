"""Three weeks of a team's runs for the console to show. They are scripted, but real events."""

from datetime import UTC, datetime, timedelta
from random import Random

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.demo.stage import Stage

DAYS, EDITED_AFTER = 21, 11
PEOPLE = ("ada", "grace", "linus")
VERBS = ("Add", "Speed up", "Fix", "Simplify", "Translate", "Cache")
THINGS = (
    "the invoice export", "search by tag", "the sign-in form", "weekly reminders", "prices",
    "refund emails", "the order history", "address lookup", "the delivery estimate", "gift cards",
)  # fmt: skip
PLAYBOOK = """\
description: Take a ticket from a plan to a reviewed change.
steps:
  - {id: plan, prompt: "Plan this, and name the files: {{ run.task }}"}
  - {id: design, prompt: Sketch the interface before you write it.}
  - {id: build, prompt: Build it.}
  - {id: test, prompt: Run the whole suite., on_failure: {goto: build, max: 5}}
  - {id: review, prompt: Show the diff and explain it., approval: required}
  - {id: ship, ask: When should this go out?, options: [now, next release]}
"""
EDITED = PLAYBOOK.replace("Build it.", '"Build it, test first, and run the tests as you go."')
FAILURE = """\
    def test_total_includes_tax():
>       assert total(order) == 107
E       assert 100 == 107

FAILED tests/test_orders.py::test_total_includes_tax
1 failed, 212 passed in 8.41s"""


class Past:
    """The team's clock, which the script advances."""

    def __init__(self, stage: Stage, ago: timedelta) -> None:
        self.now, self._stage = datetime.now(UTC) - ago, stage

    def app(self, actor: str) -> App:
        app = self._stage.app(actor)
        app.workspace.clock = lambda: self.now
        return app

    def spend(self, minutes: float) -> None:
        self.now += timedelta(minutes=minutes)


def write(stage: Stage) -> None:
    past, dice = Past(stage, timedelta(DAYS + 1)), Random(3)
    first, apps = past.now.replace(hour=8, minute=0), [past.app(name) for name in PEOPLE]
    tasks = dice.sample([f"{verb} {thing}" for verb in VERBS for thing in THINGS], 3 * DAYS - 3)
    for day in range(DAYS):
        is_edited = day >= EDITED_AFTER
        (stage.definitions / "ship-a-change.yml").write_text(EDITED if is_edited else PLAYBOOK)
        past.now = first + timedelta(day)
        for _ in range(dice.randint(2, 3)):
            past.spend(dice.uniform(10, 90))
            app, colleague = dice.sample(apps, 2)
            _ship(past, dice, app, colleague, tasks.pop(), 0.2 if is_edited else 0.55)
    for app in apps:
        app.close()


def _ship(past: Past, dice: Random, app: App, colleague: App, task: str, red: float) -> None:
    books, failures = app.playbooks, 0
    plan = books.select("ship-a-change", task=task)
    reply = books.next_step(plan.run_id, 0)
    while reply.step and failures < 3 - (red > 0.5):
        step, ticket = reply.step.id, reply.ticket
        if reply.status == "waiting":
            past.spend(dice.uniform(4, 50))
            pending = colleague.approvals.pending(plan.run_id)
            colleague.approvals.answer(
                pending, via="console", value=next(iter(pending.options), None)
            )
            reply = books.next_step(ticket=ticket)
        elif step == "design" and dice.random() < red + 0.1:
            reply = books.skip_step(ticket=ticket, reason="It looks simple")
        else:
            minutes = dice.uniform(1, 4) * (4 if step == "build" else 1)
            failed = step == "test" and dice.random() < red
            note = (
                FAILURE if failed else "213 passed." if step == "test" else f"The {step} is done."
            )
            past.spend(minutes)
            failures += failed
            reply = books.next_step(
                ticket=ticket, result="failed" if failed else "passed", note=note,
                cost_usd=round(minutes * 0.04, 2),
            )  # fmt: skip
    if reply.status == "finished":
        app.runs.finish(plan.run_id, "success")
    else:
        app.runs.finish(plan.run_id, "failure", "The tests stayed red, so the agent gave up.")
