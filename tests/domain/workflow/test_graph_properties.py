"""What holds for any graph, under any mix of workers, failures, answers and restarts.

Set WAYPOST_TEST_SEEDS to try more than the usual number.
"""

import json
import os
from contextlib import suppress
from random import Random

import pytest
from msgspec.structs import replace

import waypost
from tests.domain.workflow.random_graphs import Referee, playbook
from waypost.adapters.outbound.narration.phrases import phrase
from waypost.application.audit.service import audit
from waypost.domain.code import CodeVersion
from waypost.domain.core.events import ActionClosed, Holder
from waypost.domain.core.run import Finish
from waypost.domain.workflow import commands
from waypost.domain.workflow.events import GroupEnded
from waypost.domain.workflow.flow.jobs import needs_command
from waypost.domain.workflow.flow.keeping import kept
from waypost.domain.workflow.isolation import has_its_turn, lacking_worktree, may_merge, takeable
from waypost.domain.workflow.moves.by_position import next_number

SEEDS = int(os.environ.get("WAYPOST_TEST_SEEDS", 100))
BATCHES = 4


class Game:
    """It gives a run the commands that agents, people, runners and the clock would."""

    def __init__(self, apps, referee, random):
        self.apps, self.referee, self.random = apps, referee, random
        self.code = CodeVersion("0", None, None, apps[0].settings.project)
        for app in apps:
            app.workspace.work_folders.trees = self
        mode = random.choice(["advise", "enforce"])
        self.id = apps[0].playbooks.select("book", mode=mode).run_id
        self.given, self.story = [], []

    @property
    def run(self):
        return self.apps[0].workspace.runs.current(self.id).run

    def snapshot(self, folder):
        return self.code

    def edit(self):
        self.code = replace(self.code, tree=str(len(self.story)))
        self.story.append("The files change")

    def give(self, command):
        app = self.random.choice(self.apps)
        self.given.append(command)
        self.story.append(repr(command))
        with suppress(waypost.Refused, waypost.NotFound, waypost.InvalidInput):
            events = app.workspace.runs.execute(self.id, command, app.caller).events
            self.story += [f"    {phrase(event)}" for event in events]
            self.referee.watch(command, events, self.code)
            assert not any(visit.submitted for visit in self.run.ready())
            ended = (e for e in events if isinstance(e, ActionClosed | GroupEnded))
            assert not {e.instance for e in ended if e.result == "passed"} & {*self.run.worktrees}
            if events and getattr(events[-1], "code", None) and self.run.outcome == "success":
                assert {ending.code for ending in kept(self.run)} <= {self.code}

    def helpful_moves(self, well=True):
        """What would get the run further. Unless all goes `well`, these are failures."""
        run, result = self.run, "passed" if well else "failed"
        for visit in [*run.visits(), *filter(None, [run.kept_check])]:
            number = visit.number
            if visit.waiting:
                yield commands.Answer(number, well != visit.capped, "api", "Because")
            elif visit.checking:
                yield commands.RecordCheck(number, result, "", self.code)
            elif visit.merging and may_merge(run, visit.instance):
                yield commands.RecordMerge(number, "Conflict" * (not well))
            elif visit.deferred or visit.merging:
                continue
            elif visit.decided:
                yield commands.AskAgain(number if visit.holder else run.lead, bool(visit.holder))
            elif needs_command(visit) and visit.runner:
                yield commands.RecordCommand(
                    number, visit.runner, int(not well), "", "No" * (not well), self.code
                )
            elif needs_command(visit) and has_its_turn(run, visit.instance):
                yield commands.StartCommand(number, "runner")
            elif visit.turn:
                yield commands.Submit(number, result=result)
            elif visit.instance.step.waits:
                yield commands.Expire(run.timers[visit.instance.key][0])
        if not run.held and (takeable(run) or not (run.active or run.kept_check)):
            yield commands.AskAgain(run.lead)

    def other_moves(self):
        run, random = self.run, self.random
        held = [visit.number for visit in run.visits() if visit.turn]
        token = f"t{len(self.given)}"
        yield from [commands.Claim(Holder("w", token))] * 3
        yield commands.Claim(Holder("w", token, driver=random.choice(["", "d"])), tuple(held[:1]))
        yield commands.Skip("Because", random.choice([None, *held]))
        yield commands.Advance(next_number(run, run.held))
        yield commands.Advance(random.randrange(6))
        yield from (commands.Expire(number) for number, _ in run.timers.values())
        yield from random.sample(self.given, min(2, len(self.given)))
        if random.random() < 0.2:
            yield Finish(random.choice(["success", "success", "failure"]))
        yield from self.drivers_moves()

    def drivers_moves(self):
        run = self.run
        yield from (commands.TakeOver("d"), commands.Proceed())
        for visit in run.visits():
            if not visit.submitted and (unit := lacking_worktree(run, visit.instance)):
                yield from [commands.Isolate(unit.key, "name", f"/{len(self.given)}")] * 10
            elif visit.ready:
                yield commands.Claim(Holder("w", driver="d"), instance=visit.instance.key)
            elif visit.turn:
                yield commands.Release((visit.number,), "Because")

    def play(self):
        random, restlessness = self.random, self.random.choice([0, 0.2, 0.9])
        for _ in range(random.randrange(70)):
            if self.run.finished:
                self.give(Finish("success"))
                self.give(commands.Retry(random.choice(["", "", *self.run.endings.keys()][:4])))
                continue
            if random.random() < restlessness:
                self.edit()
            moves = self.other_moves() if random.random() < 0.3 else None
            moves = list(moves or self.helpful_moves(random.random() < 0.7))
            assert moves, "the run is stuck"
            self.give(random.choice(moves))
        for _ in range(3_000):
            if self.run.finished:
                return self.give(Finish("success"))
            self.give(next(self.helpful_moves()))
        raise AssertionError("the run cannot be brought to an end")


@pytest.mark.parametrize("batch", range(BATCHES))
def test_any_graph_keeps_its_order_and_its_gates_and_comes_to_an_end(place, batch):
    apps, played = [place.open(), place.open()], []
    for seed in range(batch, SEEDS, BATCHES):
        random = Random(seed)
        book, inner = playbook(random)
        place.define("book.json", book), place.define("inner.json", inner)
        try:
            game = Game(apps, Referee(book, inner), random)
        except waypost.InvalidInput:
            continue
        try:
            game.play()
        except Exception as error:
            error.add_note(
                "\n".join([f"seed {seed}", json.dumps([book, inner]), *game.story[-25:]])
            )
            raise
        played.append(game)
    restarted = place.open().workspace
    assert all(restarted.runs.current(game.id).run == game.run for game in played)
    assert audit(restarted).problems == []
    assert len(played) > SEEDS / BATCHES / 2
