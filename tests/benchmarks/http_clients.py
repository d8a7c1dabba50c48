"""Fifty of the SDK's clients, each with its own token, stepping without pause over HTTP.

Waypost commits every step to PostgreSQL. The baseline is a tool that does nothing, on the same
SDK. Clients, servers and database share this machine, so the figures are a floor.
"""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import anyio
from mcp import Client
from mcp.client.oauth import BearerAuth

from tests.benchmarks.measuring import PLAYBOOK, STEPS, in_turns, ratio, show, spread
from tests.fixtures.postgres import running_postgres
from tests.fixtures.project import Place, of_type
from tests.fixtures.servers import is_listening, replica, until

CLIENTS, ROUNDS = 50, 5
BARE = """
import sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("bare", log_level="ERROR")
@server.tool()
def get_next_step(workflow_id: str, current_step: int) -> str: return "ok"
server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True)
"""


async def load(urls, tokens):
    """Each client walks one run. Gives calls a second, p50 and p99 in ms, and errors."""
    spans, errors, ready, go = [], [], [], anyio.Event()

    async def walk(url, token):
        async with Client(url, auth=BearerAuth(token)) as client:
            ready.append(await client.list_tools())
            if len(ready) == len(tokens):
                go.set()
            await go.wait()
            for position in range(STEPS + 1):
                start = perf_counter()
                result = await client.call_tool(
                    "get_next_step", {"workflow_id": "bench", "current_step": position}
                )
                spans.append((start, perf_counter()))
                errors.append(result.is_error)

    async with anyio.create_task_group() as clients:
        for n, token in enumerate(tokens):
            clients.start_soon(walk, urls[n % len(urls)], token)
    ms = [1000 * (end - start) for start, end in spans]
    seconds = max(end for _, end in spans) - min(start for start, _ in spans)
    return len(spans) / seconds, median(ms), quantiles(ms, n=100)[-1], sum(errors)


@contextmanager
def bare_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, "-c", BARE, str(port)]) as process:
        try:
            until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def main(rounds=ROUNDS):
    with ExitStack() as stack:
        store = stack.enter_context(running_postgres()).fresh()
        place = stack.enter_context(Place(stack.enter_context(TemporaryDirectory())))
        place.define("bench.yml", PLAYBOOK)
        app = place.open(store=store)
        tokens = [app.project.store.tokens.add(f"agent-{n}") for n in range(CLIENTS)]
        urls = [stack.enter_context(replica(place.folder, "--store", store)).url for _ in range(2)]
        servers = {
            "Bare SDK server, no-op tool": [stack.enter_context(bare_server())],
            "Waypost on PostgreSQL": urls[:1],
            "Waypost on PostgreSQL, 2 replicas": urls,
        }
        samples = in_turns(
            {name: partial(anyio.run, load, urls, tokens) for name, urls in servers.items()}, rounds
        )
        closed = len(of_type([record.event for record in app.workspace.records()], "ActionClosed"))
    columns = {name: list(zip(*taken, strict=True)) for name, taken in samples.items()}
    bare = next(iter(columns.values()))
    show(
        f"{CLIENTS} HTTP clients at once",
        ["Server", "Calls a second", "Beside bare", "p50 ms", "p99 ms", "Errors"],
        [
            [name, spread(rate), f"x{ratio(rate, bare[0]):.2f}", spread(p50), spread(p99), sum(bad)]
            for name, (rate, p50, p99, bad) in columns.items()
        ],
    )
    taken = 2 * (rounds + 1) * CLIENTS * STEPS
    print(f"  The log holds {closed:,} of the {taken:,} steps taken.")
    assert closed == taken


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
