"""One run that fans out over 1,000 items, each of whose results is durable."""

import operator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Annotated, TypedDict
from uuid import uuid4

from tests.benchmarks.peers import CLOSED, connect
from tests.benchmarks.side_by_side import compare
from tests.fixtures.project import Place

ITEMS, WORKERS, ROUNDS = 1_000, 16, 7
FILES = [f"file-{n}" for n in range(ITEMS)]
PLAYBOOK = f"""
inputs: {{files: {{type: array}}}}
steps:
  - id: review
    for_each: inputs.files
    parallel: {WORKERS}
    prompt: Review {{{{ item }}}}.
"""


def by_tickets(playbooks):
    """Closing one item hands out the next, so an item is one call."""
    reply = playbooks.select("review", inputs={"files": FILES}, begin=True)
    while reply.status == "step":
        reply = playbooks.next_step(ticket=reply.ticket, note="Done.")
    assert reply.status == "finished"


def by_claims(playbooks):
    """An item is two durable calls: a worker claims it, and then closes it."""
    run_id = playbooks.select("review", inputs={"files": FILES}).run_id

    def work(name):
        while (reply := playbooks.claim(run_id, worker=f"worker-{name}")).status == "step":
            playbooks.next_step(ticket=reply.ticket, note="Done.")

    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, range(WORKERS)))


@contextmanager
def waypost(way, path):
    with Place(path.with_suffix("")) as place:
        place.define("review.yml", PLAYBOOK)
        app = place.open(store=path)
        yield partial(way, app.playbooks), CLOSED, app.project.store.database._connection


@contextmanager
def langgraph(path):
    import langsmith
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import Send

    langsmith.configure(enabled=False)

    class State(TypedDict):
        files: list[str]
        notes: Annotated[list[str], operator.add]

    builder = StateGraph(State)
    builder.add_node("review", lambda item: {"notes": ["Done."]})
    builder.add_conditional_edges(
        START, lambda state: [Send("review", {"file": file}) for file in state["files"]]
    )
    builder.add_edge("review", END)
    connection = connect(path)
    graph = builder.compile(checkpointer=SqliteSaver(connection))

    def run():
        config = {"configurable": {"thread_id": uuid4().hex}}
        assert len(graph.invoke({"files": FILES}, config, durability="sync")["notes"]) == ITEMS

    yield run, "SELECT count(*) FROM writes WHERE channel = 'notes'", connection


SYSTEMS = {
    "Waypost": (partial(waypost, by_tickets), "waypost"),
    f"Waypost, {WORKERS} workers that claim": (partial(waypost, by_claims), "waypost"),
    "LangGraph's Send": (langgraph, "langgraph"),
}

if __name__ == "__main__":
    compare(f"A fan-out of {ITEMS:,}", "Items", SYSTEMS, lambda run: run(), ITEMS, ROUNDS)
