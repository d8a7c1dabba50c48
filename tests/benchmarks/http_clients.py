"""Fifty of the SDK's clients, each with its own token, stepping without pause over HTTP.

Waypost commits every step to PostgreSQL. The baseline is a tool that does nothing, on the same
SDK. Clients, servers and database share this machine, so the figures are a floor. The second table
says where the processor's time went.
"""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from types import SimpleNamespace
from typing import NamedTuple

import anyio
import psutil
from mcp import Client
from mcp.client.oauth import BearerAuth

from tests.benchmarks.measuring import PLAYBOOK, STEPS, in_turns, ratio, show, spread
from tests.fixtures.postgres import running_postgres
from tests.fixtures.project import Place, of_type
from tests.fixtures.servers import is_listening, replica, until

CLIENTS, ROUNDS = 50, 5
LEAST_RATE, MOST_P99 = 0.55, 2
"""The targets for one replica, as multiples of the bare server's figures."""

BARE = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("bare", log_level="ERROR")
@server.tool(structured_output=False)
def get_next_step(workflow_id: str, current_step: int) -> str: return "ok"
server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True)
"""
"""Like waypost it keeps no session, runs the tool in a thread, and declares no output schema,
which the clients would spend time on. Unlike waypost it checks no token and logs no call."""


class Round(NamedTuple):
    """Times are in ms. The last three are the processor's, for one call."""

    rate: float
    p50: float
    p99: float
    errors: int
    clients: float
    servers: float
    database: float


def processor_seconds(pids):
    """Of these processes and their children, whether or not those are still running."""
    family = [each for p in map(psutil.Process, pids) for each in (p, *p.children())]
    total = 0
    for process in family:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


async def load(servers, tokens, database_pid):
    """Each client walks one run. Connecting and listing the tools come before the measure."""
    spans, errors, ready, go, used = [], [], [], anyio.Event(), []
    calls = len(tokens) * (STEPS + 1)

    def note_use():
        groups = [server.process.pid for server in servers], [database_pid]
        used.append([process_time(), *map(processor_seconds, groups)])

    async def walk(url, token):
        async with Client(url, auth=BearerAuth(token)) as client:
            ready.append(await client.list_tools())
            if len(ready) == len(tokens):
                note_use()
                go.set()
            await go.wait()
            for position in range(STEPS + 1):
                start = perf_counter()
                result = await client.call_tool(
                    "get_next_step", {"workflow_id": "bench", "current_step": position}
                )
                spans.append((start, perf_counter()))
                errors.append(result.is_error)
            if len(spans) == calls:
                note_use()

    async with anyio.create_task_group() as clients:
        for n, token in enumerate(tokens):
            clients.start_soon(walk, servers[n % len(servers)].url, token)
    ms = [1000 * (end - start) for start, end in spans]
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    each_call = [1000 * (after - before) / calls for before, after in zip(*used, strict=True)]
    return Round(calls / seconds, median(ms), quantiles(ms, n=100)[-1], sum(errors), *each_call)


@contextmanager
def bare_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, "-c", BARE, str(port)]) as process:
        try:
            until(lambda: is_listening(port))
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}/mcp", process=process)
        finally:
            process.kill()


def report(samples):
    columns = {name: Round(*zip(*taken, strict=True)) for name, taken in samples.items()}
    bare, one_replica, _ = columns.values()
    show(
        f"{CLIENTS} HTTP clients at once",
        ["Server", "Calls a second", "Beside bare", "p50 ms", "p99 ms", "Beside bare", "Errors"],
        [
            [
                name,
                *(spread(own.rate), f"x{ratio(own.rate, bare.rate):.2f}", spread(own.p50)),
                *(spread(own.p99), f"x{ratio(own.p99, bare.p99):.2f}", sum(own.errors)),
            ]
            for name, own in columns.items()
        ],
    )
    rate, p99 = ratio(one_replica.rate, bare.rate), ratio(one_replica.p99, bare.p99)
    for what, figure, target, is_met in (
        ("rate", rate, f"at least {LEAST_RATE}", rate >= LEAST_RATE),
        ("p99", p99, f"at most {MOST_P99}", p99 <= MOST_P99),
    ):
        verdict = "met" if is_met else "missed"
        print(f"  Waypost's {what} is {figure:.2f} times bare. The target is {target}: {verdict}.")
    show(
        "Processor time for a call, in ms",
        ["Server", "In the clients", "In the server", "In PostgreSQL"],
        [
            [name, *(spread(part, ".2f") for part in (own.clients, own.servers, own.database))]
            for name, own in columns.items()
        ],
    )


def main(rounds=ROUNDS):
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres())
        database_pid = int((postgres.data / "postmaster.pid").read_text().split()[0])
        store = postgres.fresh()
        place = stack.enter_context(Place(stack.enter_context(TemporaryDirectory())))
        place.define("bench.yml", PLAYBOOK)
        app = place.open(store=store)
        tokens = [app.project.store.tokens.add(f"agent-{n}") for n in range(CLIENTS)]
        replicas = [stack.enter_context(replica(place.folder, "--store", store)) for _ in range(2)]
        systems = {
            "Bare SDK server, no-op tool": [stack.enter_context(bare_server())],
            "Waypost on PostgreSQL": replicas[:1],
            "Waypost on PostgreSQL, 2 replicas": replicas,
        }
        measures = {
            name: partial(anyio.run, load, servers, tokens, database_pid)
            for name, servers in systems.items()
        }
        samples = in_turns(measures, rounds)
        closed = len(of_type([record.event for record in app.workspace.records()], "ActionClosed"))
    report(samples)
    taken = 2 * (rounds + 1) * CLIENTS * STEPS
    print(f"  The log holds {closed:,} of the {taken:,} steps taken.")
    assert closed == taken


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
