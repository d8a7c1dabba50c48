"""Start-up and a step over MCP stdio, beside a bare SDK server and at scale."""

import sys
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import anyio
from mcp import Client, StdioServerParameters

from tests.benchmarks.measuring import PLAYBOOK, STEPS, in_turns, ratio, show, spread, walk
from tests.fixtures.project import WAYPOST, Place

EVENTS, DEFINITIONS, ROUNDS, RUNS = 1_000_000, 200, 11, 10
BARE = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("bare", log_level=None)
@server.tool()
def get_next_step(workflow_id: str, current_step: int) -> str: return "ok"
server.run()
"""


async def session(server):
    """Milliseconds from spawn to the tool list, to the first step, and for a typical step."""
    start = perf_counter()
    async with Client(server) as client:
        listing = await client.list_tools()
        listed, steps, first = perf_counter() - start, [], None
        for position in list(range(STEPS + 1)) * RUNS:
            before = perf_counter()
            result = await client.call_tool(
                "get_next_step", {"workflow_id": "bench", "current_step": position}
            )
            steps.append(perf_counter() - before)
            first = first or perf_counter() - start
            assert not result.is_error, result
    size = len(listing.model_dump_json(by_alias=True, exclude_none=True))
    return 1000 * listed, 1000 * first, 1000 * median(steps), size


def project(folder, events=0, definitions=1):
    with Place(folder) as place:
        names = ["bench", *(f"other-{n}" for n in range(1, definitions))]
        for name in names:
            place.define(f"{name}.yml", PLAYBOOK | {"name": name})
        app = place.open()
        app.project.store.database.query("PRAGMA synchronous = OFF")  # only while filling the store
        for name in names:
            walk(app, name)
        while app.workspace.log.max_notification_id() < events:
            walk(app)
    return StdioServerParameters(command=WAYPOST, args=["serve", "--project", folder])


def main():
    with TemporaryDirectory() as folder:
        servers = {
            "Bare SDK server": StdioServerParameters(command=sys.executable, args=["-c", BARE]),
            "Waypost": project(f"{folder}/small"),
            f"Waypost, {EVENTS:,} events": project(f"{folder}/large", events=EVENTS),
            f"Waypost, {DEFINITIONS} definitions": project(
                f"{folder}/wide", definitions=DEFINITIONS
            ),
        }
        samples = in_turns(
            {name: partial(anyio.run, session, server) for name, server in servers.items()}, ROUNDS
        )
    columns = {name: list(zip(*taken, strict=True)) for name, taken in samples.items()}
    rows = []
    for name, own in columns.items():
        beside = "Waypost" if "," in name else "Bare SDK server"
        cells = [
            f"{spread(own[n], form)} x{ratio(own[n], columns[beside][n]):.2f}"
            for n, form in enumerate((",.0f", ",.0f", ".2f"))
        ]
        rows.append([name, *cells, beside])
    show(
        "Over MCP stdio, in ms",
        ["Server", "Spawn to tools/list", "Spawn to first step", "A step", "Beside"],
        rows,
    )
    print(f"  The tool listing for playbooks and core is {columns['Waypost'][3][0]:,} characters.")


if __name__ == "__main__":
    main()
