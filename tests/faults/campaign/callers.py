"""Agents and people. Each repeats a call that got no answer, and writes down what it was told."""

import asyncio
import html
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from time import monotonic
from urllib.parse import parse_qs, urlsplit

from tests.faults.campaign.site import GATES, TALLY_STEPS
from tests.faults.campaign.victims import Unanswered, when

BEAT_SECONDS = 1
"""Skips are sent together on this beat, so that they share commits."""


class Callers:
    def __init__(self, site, victims, chance):
        self.is_ending = False
        """No new run starts once this is set."""
        self.may_be_refused = False
        """Whether the store has been made to fail."""
        self.refusals = self.answered = 0
        self._receipts, self._victims, self._chance = site.receipts, victims, chance
        self._names, self._tallies = count(), count()
        self._gates_passed, self._tally_runs = defaultdict(set), {}

    async def lead(self):
        """Take runs of `work` to their ends, with a worker for each step that is ready."""
        while not self.is_ending:
            task = self._name("task")
            start = {"workflow_id": "work", "task": task, "begin": True}
            reply = await self._call("select_workflow", task, **start)
            run_id = self._receipts.runs[task] = reply["run_id"]
            async with asyncio.TaskGroup() as workers:
                while reply["status"] != "finished":
                    if reply["status"] == "step" and reply["step"]["id"] == "build":
                        for _ in reply.get("ready") or ():
                            workers.create_task(self._work(run_id))
                    reply = await self._go_on(reply)
            assert reply["outcome"] == "success", reply

    async def tally(self, kind):
        """Skip steps of runs that all share. A skip names no step, so a doubled one would show."""
        while True:
            number, step = divmod(next(self._tallies), TALLY_STEPS)
            if not step and not self.is_ending:
                self._tally_runs[number] = asyncio.create_task(self._start_tally())
            if number not in self._tally_runs:
                return
            run_id, reason = await self._tally_runs[number], self._name("skip")
            await self._call("skip_step", reason, kind, run_id=run_id, reason=reason)
            self._receipts.skips.append((run_id, reason))
            await asyncio.sleep(-monotonic() % BEAT_SECONDS)

    async def person(self):
        """Answer one of the oldest questions in the inbox. Two people may choose the same one."""
        path = "/ui/"
        while True:
            page, path = await self._page(path), "/ui/"
            if form := re.search(r'action="(/ui/inbox/(\w+)/answer[^"]*)"', page):
                csrf = re.search(r'name="csrf" value="(\w+)"', page)[1]
                await self._answer(html.unescape(form[1]), form[2], csrf)
                others = re.findall(r'<a href="(/ui/inbox/[^"]*)"', page)[1:8]
                path = html.unescape(self._chance.choice(others or [path]))
            else:
                await asyncio.sleep(0.1)

    async def _start_tally(self):
        task = self._name("task")
        reply = await self._call(
            "select_workflow", task, workflow_id="tally", task=task, begin=True
        )
        self._receipts.runs[task] = reply["run_id"]
        return reply["run_id"]

    async def _work(self, run_id):
        name = self._name("worker")
        reply = await self._call("claim_step", name, run_id=run_id, worker=name)
        while reply["status"] == "step" or (reply["status"] == "waiting" and reply["step"]):
            reply = await self._go_on(reply)

    async def _go_on(self, reply):
        run_id, step, ticket = reply["run_id"], reply["step"], reply["ticket"]
        if reply["status"] == "step":
            note = self._name("note")
            self._receipts.arms.add((run_id, re.search(r"the (\w+) arm", step["prompt"])[1]))
            reply = await self._call("get_next_step", note, ticket=ticket, note=note)
            self._receipts.notes.append((run_id, step.get("instance") or step["id"], note))
            return reply
        if reply.get("waiting_for") == "approval":
            with suppress(TimeoutError):
                await asyncio.wait_for(when(lambda: self._gates_passed[run_id] == set(GATES)), 3)
        await asyncio.sleep(0.1)
        return await self._call("get_next_step", self._name("ask"), ticket=ticket)

    async def _call(self, tool, request_id, kind=None, **arguments):
        """A repeat goes the same way, since over HTTP a request id belongs to its caller."""
        kind = kind or self._chance.choice(["stdio server", "HTTP server"])
        while True:
            server = await self._ready(kind)
            try:
                message = await server.call(tool, arguments | {"request_id": request_id})
            except Unanswered:
                self._receipts.cut_off.setdefault(request_id, datetime.now(UTC))
                continue
            if "error" in message and " cannot be used (" in message["error"]["message"]:
                await self._refused(message)
                continue
            assert "result" in message, (tool, arguments, message)
            reply = message["result"]["structuredContent"]
            if reply.get("error") != "Store unavailable":
                assert not message["result"]["isError"], (tool, arguments, reply)
                self.answered += 1
                return reply
            await self._refused(reply)

    async def _page(self, path):
        while True:
            console = await self._ready("console")
            with suppress(Unanswered):
                reply = await console.request("GET", path)
                if reply.status_code == 401:
                    await console.request("GET", console.key_url.removeprefix(console.origin))
                elif reply.status_code == 503:
                    await self._refused(reply.text)
                else:
                    assert reply.status_code in (200, 303), reply.text
                    return reply.text

    async def _answer(self, path, run_id, csrf):
        """A repeat that is refused leaves it unknown whether the first try was taken."""
        instance = parse_qs(urlsplit(path).query)["step"][0]
        comment, otherwise = self._name("comment"), "refused"
        self._receipts.answers[comment] = run_id, instance, "unknown"
        form = {"csrf": csrf, "does": "approve", "reason": comment}
        while True:
            console = await self._ready("console")
            try:
                reply = await console.answer(path, form)
            except Unanswered:
                self._receipts.cut_off.setdefault(comment, datetime.now(UTC))
            else:
                if reply.status_code != 503:
                    break
                await self._refused(reply.text)
            otherwise = "unknown"
        assert reply.status_code in (303, 401, 403, 409), reply.text
        outcome = "taken" if reply.status_code == 303 else otherwise
        self._receipts.answers[comment] = run_id, instance, outcome
        self._gates_passed[run_id].add(instance)
        self.answered += 1

    async def _ready(self, kind):
        await when(lambda: kind in self._victims and self._victims[kind].is_ready)
        return self._victims[kind]

    async def _refused(self, what):
        assert self.may_be_refused, what
        self.refusals += 1
        await asyncio.sleep(0.1)

    def _name(self, what):
        return f"{what}-{next(self._names)}"
