"""Real `waypost` commands, each forked from a process that has already imported waypost."""

import asyncio
import json
import multiprocessing
import os
import socket
import sys
from contextlib import suppress
from itertools import count

import httpx2

from tests.fixtures.servers import calling
from waypost.adapters.cli import main

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.faults.campaign.preloaded"])


class Unanswered(Exception):
    """The call may or may not have been recorded."""


async def when(condition, pause=0.02):
    while not condition():
        await asyncio.sleep(pause)


def _become_waypost(arguments, folder, pipe, errors):
    os.chdir(folder)
    os.dup2(pipe.fileno(), 0)
    os.dup2(pipe.fileno(), 1)
    os.dup2(os.open(errors, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    pipe.close()
    sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(1, "w")
    sys.argv = ["waypost", *arguments]
    main()


class Victim:
    """One life of a command. Its work counts each call, or step, from its start to its answer."""

    def __init__(self, site, *arguments):
        self._pipe, theirs = socket.socketpair()
        command = [*arguments, "--project", str(site.folder), "--store", site.store]
        given = command, site.folder, theirs, site.errors
        self._process = FORKS.Process(target=_become_waypost, args=given, daemon=True)
        with theirs:
            self._process.start()
        self.site, self.began, self.under_way, self.cut_off = site, 0, 0, 0
        self.is_ready = self.is_over = self.was_killed = False

    async def live(self):
        """Read what it prints until it ends, and give its exit code."""
        try:
            self._lines, self._input = await asyncio.open_connection(sock=self._pipe, limit=1 << 22)
            with suppress(ConnectionError):
                await self.greet()
                while (line := await self._lines.readline()).endswith(b"\n"):
                    self.printed(line.decode())
            self._input.close()
            await when(lambda: not self._process.is_alive(), 0.004)
            return self._process.exitcode
        finally:
            self.kill()
            self.ended()

    def kill(self):
        self._process.kill()
        self.is_ready, self.is_over = False, True

    async def greet(self):
        """Say whatever it must hear first."""

    def printed(self, line):
        raise NotImplementedError

    def ended(self):
        """Give up on whatever it has not answered."""

    async def _work(self, call):
        self.began += 1
        self.under_way += 1
        try:
            return await call
        except Unanswered:
            self.cut_off += 1
            raise
        finally:
            self.under_way -= 1


class StdioServer(Victim):
    """Bare JSON-RPC, with many calls under way at once."""

    def __init__(self, site):
        super().__init__(site, "serve", "--allow-verify")
        self._ids, self._awaited = count(1), {}

    async def greet(self):
        client = {"name": "campaign", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self._send({"id": 0, "method": "initialize", "params": hello})

    def printed(self, line):
        message = json.loads(line)
        if message.get("id") == 0:
            self._send({"method": "notifications/initialized"})
            self.is_ready = not self.is_over
        elif "id" in message and not (awaited := self._awaited.pop(message["id"])).done():
            awaited.set_result(message)

    def ended(self):
        for awaited in self._awaited.values():
            if not awaited.done():
                awaited.set_exception(Unanswered())

    async def call(self, tool, arguments):
        number = next(self._ids)
        self._awaited[number] = asyncio.Future()
        self._send(calling(tool, **arguments) | {"id": number})
        return await self._work(self._awaited[number])

    def _send(self, message):
        self._input.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")


class _Listener(Victim):
    def printed(self, line):
        self.key_url = line.strip()
        self.origin = self.key_url.partition("/ui")[0]
        self.is_ready = not self.is_over

    async def request(self, method, path, **options):
        if self.is_over:  # its port may be another's by now
            raise Unanswered
        try:
            return await self.site.http.request(method, self.origin + path, **options)
        except httpx2.TimeoutException:
            raise
        except httpx2.TransportError as error:
            raise Unanswered from error


class HttpServer(_Listener):
    def __init__(self, site):
        super().__init__(site, "serve", "--http", "--port", "0", "--allow-verify")

    async def call(self, tool, arguments):
        headers = {"Accept": "application/json, text/event-stream"}
        body = calling(tool, **arguments)
        reply = await self._work(self.request("POST", "/mcp", json=body, headers=headers))
        if reply.status_code == 503:
            return {"result": {"structuredContent": {"error": "Store unavailable"}}}
        assert reply.status_code == 200, reply.text
        return json.loads(reply.text.rpartition("data: ")[2])


class Console(_Listener):
    """Only answers count as its work, and pages do not."""

    def __init__(self, site):
        super().__init__(site, "ui", "--no-open", "--port", "0")

    async def answer(self, path, form):
        return await self._work(self.request("POST", path, data=form))


class Driver(Victim):
    def __init__(self, site, run):
        how = ["--resume", run.id] if run.id else ["work", "--task", run.task]
        super().__init__(site, "run", *how, "--agent", "scripted", "--wait")
        self._run, self._started = run, set()

    def printed(self, line):
        match line.split():
            case ["Run", run_id, "of", "work"]:
                self._run.id = run_id
            case ["started", instance, *_]:
                self._started.add(instance)
                self.began += 1
            case ["passed" | "failed" as result, instance, *_]:
                self._started.discard(instance)
                self.site.receipts.printed.append((self._run.id, instance, result))
        self.under_way = len(self._started)

    def ended(self):
        self.cut_off = self.under_way
