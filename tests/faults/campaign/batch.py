"""One store's life: its victims are killed at work, and then every run is finished."""

import asyncio
import json
import signal
from collections import Counter
from dataclasses import dataclass
from itertools import count

import httpx2

from tests.faults.campaign import disks
from tests.faults.campaign.callers import Callers
from tests.faults.campaign.victims import Console, Driver, HttpServer, StdioServer, when

LEADS, PEOPLE, DRIVERS = 8, 2, 5
TALLIES = [*["stdio server"] * 8, *["HTTP server"] * 4]
STALL_SECONDS = 90
MOST_DONE = {"stdio server": 24, "HTTP server": 12, "driver": 2, "console": 4}
"""A victim is killed once it has done a random number of calls or steps, up to this many."""


@dataclass
class DrivenRun:
    task: str
    id: str = ""


class Batch:
    def __init__(self, site, kills, outages, chance, postgres=None, disk=None):
        """`outages` are `fast restart`, `immediate restart` and `full disk`."""
        self.counts = Counter()
        self._site, self._kills, self._outages, self._chance = site, kills, outages, chance
        self._postgres, self._disk = postgres, disk
        self._victims, self._killed = {}, Counter()
        self._callers = Callers(site, self._victims, chance)

    async def run(self):
        callers = self._callers
        async with (
            httpx2.AsyncClient(timeout=STALL_SECONDS, trust_env=False) as self._site.http,
            asyncio.TaskGroup() as tasks,
        ):
            endless = [
                self._keep_up("stdio server", StdioServer),
                self._keep_up("HTTP server", HttpServer),
                self._keep_up("console", Console),
                self._watch_for_a_stall(),
                *(callers.person() for _ in range(PEOPLE)),
            ]
            ending = [
                *(self._drive(n) for n in range(min(DRIVERS, self._kills // 4 + 1))),
                self._cause_outages(),
                *(callers.lead() for _ in range(min(LEADS, self._kills // 2 + 1))),
                *(callers.tally(kind) for kind in TALLIES),
            ]
            endless = [tasks.create_task(each) for each in endless]
            await asyncio.wait([tasks.create_task(each) for each in ending])
            for task in endless:
                task.cancel()
        self.counts["refusals"] = callers.refusals
        self._site.read_agents_log()

    async def _keep_up(self, kind, start):
        while True:
            code = await self._one_life(kind, start(self._site))
            assert code, f"the {kind} ended by itself"

    async def _drive(self, driver):
        for number in count():
            run = DrivenRun(f"driven-{driver}-{number}")
            while await self._one_life("driver", Driver(self._site, run)):
                run.id = run.id or self._run_of(run.task)
            self._site.receipts.runs[run.task] = run.id
            if self._callers.is_ending:
                return

    def _run_of(self, task):
        """A driver may have started a run, and failed before it said so."""
        listing = self._site.command("runs", "work", "--json")
        assert listing.exit_code in (0, 1), listing.output
        runs = json.loads(listing.stdout).get("runs", ())
        return next((run["run_id"] for run in runs if run["task"] == task), "")

    async def _one_life(self, kind, victim):
        self._victims[kind] = victim
        killing = asyncio.create_task(self._kill_at_work(kind, victim))
        try:
            code = await victim.live()
        finally:
            killing.cancel()
        if victim.was_killed and code != -signal.SIGKILL:  # it had just ended by itself
            self._killed[kind] -= 1
        if code == -signal.SIGKILL:
            await when(lambda: kind == "driver" or not victim.under_way)
            self.counts.update(
                {(kind, "kills"): 1, (kind, "interrupted"): bool(victim.cut_off)}
                | {(kind, "cut off"): victim.cut_off}
            )
        elif code:
            assert code == 1 and self._callers.may_be_refused, f"the {kind} exited with {code}"
            self._callers.refusals += 1
            await asyncio.sleep(0.3)
        return code

    async def _kill_at_work(self, kind, victim):
        done = self._chance.randint(0, MOST_DONE[kind])
        while True:
            await when(lambda: 0 < victim.under_way <= victim.began - done, 0.004)
            await asyncio.sleep(self._chance.uniform(0, 0.02))
            if victim.under_way and not victim.is_over:
                break
        untouched = MOST_DONE.keys() - {kind, *self._killed}  # each keeps a kill for itself
        if self._killed.total() + len(untouched) * (kind in self._killed) < self._kills:
            self._killed[kind] += 1
            victim.was_killed = True
            victim.kill()

    async def _cause_outages(self):
        for number, outage in enumerate(self._outages, 1):
            await self._after_kills(self._kills * number // (len(self._outages) + 1))
            self._callers.may_be_refused = True
            if outage == "full disk":
                await self._fill_the_disk()
            else:
                await asyncio.to_thread(self._postgres.stop, outage.split()[0])
                await asyncio.to_thread(self._postgres.start)
            self.counts[outage] += 1
            await self._after_answers(10)
        await when(lambda: sum(self.counts[kind, "kills"] for kind in MOST_DONE) == self._kills)
        self._callers.is_ending = True

    async def _fill_the_disk(self):
        """It stays full until several calls have been refused."""
        enough = self._callers.refusals + 20
        while self._callers.refusals < enough:
            disks.leave_no_room(self._disk)
            await asyncio.sleep(0.05)
        disks.make_room(self._disk)
        while self._postgres and not await asyncio.to_thread(self._postgres.answers):
            if not (self._postgres.data / "postmaster.pid").exists():  # it had no room to recover
                await asyncio.to_thread(self._postgres.start)
            await asyncio.sleep(0.1)

    async def _after_kills(self, kills):
        await when(lambda: self._killed.total() >= kills)

    async def _after_answers(self, more):
        enough = self._callers.answered + more
        await when(lambda: self._callers.answered >= enough)

    async def _watch_for_a_stall(self):
        """Every run must be able to end, so some step must close now and then."""
        receipts, seen = self._site.receipts, None
        while (done := len(receipts.notes + receipts.skips + receipts.printed)) != seen:
            seen = done
            await asyncio.sleep(STALL_SECONDS)
        raise AssertionError(f"no step has ended for {STALL_SECONDS} seconds")
