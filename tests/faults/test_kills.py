"""Processes and servers that die mid-step. WAYPOST_TEST_FULL=1 runs the long version."""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from threading import Timer

import httpx2
import pytest

from tests.fixtures.project import WAYPOST
from tests.fixtures.servers import FULL, HTTP, LONG, assert_each_once, calling, post, replica, until


class Crew(ExitStack):
    """Processes of worker.py on one store."""

    def __init__(self, place, store, size):
        super().__init__()
        place.define("long.yml", LONG)
        self._folder, self._store = place.folder, store
        self._errors = self.enter_context((place.folder / "errors").open("a"))
        self.names = [f"w{n}" for n in range(size)]
        self._processes, self._seen = {}, {}
        for name in self.names:
            (place.folder / f"{name}.receipts").touch()
            self._start(name)

    def working(self):
        """Those that have had a step acknowledged since they started, or since `mark`."""
        assert all(p.poll() is None for p in self._processes.values()), self.errors()
        return [name for name in self.names if self._size(name) > self._seen[name]]

    def mark(self):
        self._seen = {name: self._size(name) for name in self.names}

    def kill(self, name):
        self._processes[name].kill()
        self._processes[name].wait()
        self._start(name)

    def finish(self):
        """Let each get an answer to its last call, and give every receipt."""
        (self._folder / "stop").touch()
        assert not any(p.wait(120) for p in self._processes.values()), self.errors()
        files = self._folder.glob("*.receipts")
        return [line.split() for file in files for line in file.read_text().splitlines()]

    def errors(self):
        return (self._folder / "errors").read_text()

    def _size(self, name):
        return (self._folder / f"{name}.receipts").stat().st_size

    def _start(self, name):
        self._seen[name] = self._size(name)
        command = [sys.executable, Path(__file__).with_name("worker.py"), self._store, name]
        process = subprocess.Popen(command, cwd=self._folder, stderr=self._errors)
        self._processes[name] = self.enter_context(process)
        self.callback(process.kill)


@pytest.mark.timeout(1_800 if FULL else 180)
def test_killed_workers_on_shared_and_separate_runs_lose_and_double_nothing(place, location):
    size, kills = (8, 200) if FULL else (4, 8)
    chance = random.Random(0)
    with Crew(place, location, size) as crew:
        for _ in range(kills):
            victim = chance.choice(until(crew.working))
            time.sleep(chance.uniform(0, 0.3))
            crew.kill(victim)
        receipts = crew.finish()
    assert_each_once(place.open(store=location), [call for call, _, _ in receipts])
    in_doubt = sum(int(flag) for _, _, flag in receipts)
    print(
        f"{size} processes, {kills} kills, {len(receipts):,} steps acknowledged, {in_doubt} "
        f"committed unacknowledged and then repeated, {len(crew.errors().splitlines())} refusals"
    )


def test_postgres_crashing_and_restarting_under_writers_loses_and_doubles_nothing(place, postgres):
    url = postgres.fresh()
    with Crew(place, url, 3) as crew:
        for mode in ["immediate", "fast"] * (10 if FULL else 1):
            until(lambda: crew.working() == crew.names)
            postgres.stop(mode)
            crew.mark()
            postgres.start()
        receipts = crew.finish()
    assert_each_once(place.open(store=url), [call for call, _, _ in receipts])
    assert all(" cannot be used (" in line for line in crew.errors().splitlines())


def test_four_servers_started_at_once_and_killed_at_random_count_each_step_once(place):
    """Bare JSON-RPC, since the SDK's client does not give away its server's process."""
    place.define("long.yml", LONG)
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }

    def drive(server, name, acknowledged, doom):
        def ask(method, params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            os.write(server.stdin.fileno(), json.dumps(message).encode() + b"\n")
            line = server.stdout.readline()
            if not line.endswith(b"\n"):
                raise BrokenPipeError
            return json.loads(line)["result"]

        def call(tool, **arguments):
            result = ask("tools/call", {"name": tool, "arguments": arguments})
            assert not result["isError"], result
            return result["structuredContent"]

        ask("initialize", hello)
        os.write(server.stdin.fileno(), b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        first = len(acknowledged)
        for n in count(first):
            key, step = f"{name} {n // 40}", f"{name}:{n}"
            if n == first or not n % 40:
                run_id = call("select_workflow", workflow_id="long", request_id=key)["run_id"]
                call("get_next_step", run_id=run_id, current_step=0, request_id=f"{key} opens")
            if n % 2:
                reply = call("skip_step", run_id=run_id, reason=step, request_id=step)
            else:
                closing = {"current_step": n % 40 + 1, "note": step, "request_id": step}
                reply = call("get_next_step", run_id=run_id, **closing)
            assert reply["step"]["id"] == f"s{n % 40 + 1}"
            acknowledged.append(step)
            if doom is None:
                return
            if n == first:
                Timer(doom, server.kill).start()

    def agent(name):
        acknowledged, chance = [], random.Random(name)
        for doom in [*(chance.uniform(0, 0.2) for _ in range(10 if FULL else 1)), None]:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            with (
                subprocess.Popen([WAYPOST, "serve"], cwd=place.folder, **pipes) as server,
                suppress(BrokenPipeError),
            ):
                drive(server, name, acknowledged, doom)
            assert (server.returncode == 0) == (doom is None)
        return acknowledged

    assert not place.store.exists()
    with ThreadPoolExecutor(4) as pool:
        acknowledged = [step for steps in pool.map(agent, "abcd") for step in steps]
    assert_each_once(place.open(), acknowledged)


def test_clients_fail_over_from_a_killed_replica_and_ride_out_a_database_outage(place, postgres):
    place.define("long.yml", LONG)
    url = postgres.fresh()
    app = place.open(store=url)
    token = app.project.store.tokens.add("ada")
    run_id = app.playbooks.next_step(workflow_id="long").run_id
    acknowledged = []

    def skip(server, step):
        call = calling("skip_step", run_id=run_id, reason=step, request_id=step)
        return post(server, token, json=call)

    def client(name):
        for n in range(12):
            step = f"{name}:{n}"
            try:
                response = skip([doomed, survivor][n % 2], step)
            except httpx2.TransportError:
                failed_over.append(step)
                response = skip(survivor, step)
            assert '"isError":false' in response.text
            acknowledged.append(step)
            if n == 3:
                doomed.process.kill()

    with (
        replica(place.folder, "--store", url) as doomed,
        replica(place.folder, "--store", url) as survivor,
        ThreadPoolExecutor(4) as pool,
    ):
        failed_over, health = [], survivor.url.replace("/mcp", "/health")
        assert doomed.url != survivor.url
        list(pool.map(client, "abcd"))
        assert failed_over

        postgres.stop()
        try:
            probe = pool.submit(HTTP.get, health)
            refusal = skip(survivor, "during")
            assert (refusal.status_code, probe.result().status_code) == (503, 503)
            assert "cannot reach its store" in refusal.text
        finally:
            postgres.start()
        until(lambda: HTTP.get(health).status_code == 200)
        assert '"isError":false' in skip(survivor, "during").text
    assert_each_once(app, [*acknowledged, "during"])
