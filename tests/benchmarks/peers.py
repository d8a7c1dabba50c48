"""The same run of twenty durable steps in each system.

Each yields a function that makes one run, a query that counts committed steps, and the
connection that it writes through, whose settings are read back.
"""

import sqlite3
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from random import Random
from threading import Lock, get_ident
from typing import TypedDict
from unittest.mock import patch
from uuid import uuid4

from tests.benchmarks.measuring import PLAYBOOK, STEPS, walk
from tests.fixtures.project import Place
from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import StoredEvent
from waypost.projections.priors.projection import Priors

NAMES = [f"step_{n}" for n in range(STEPS)]
BURR_STEPS = "SELECT count(*) FROM burr_state"
SIDES = ("left", "right")
CLOSED = "SELECT count(*) FROM stored_events WHERE topic = 'step.closed.v1'"


def connect(path, **options):
    connection = sqlite3.connect(path, check_same_thread=False, **options)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    return connection


@contextmanager
def bare(path):
    connection = connect(path, isolation_level=None)
    connection.execute("CREATE TABLE steps (run TEXT, step TEXT)")

    def run():
        run_id = uuid4().hex
        for name in NAMES:
            connection.execute("INSERT INTO steps VALUES (?, ?)", (run_id, name))

    yield run, "SELECT count(*) FROM steps", connection


@contextmanager
def waypost(path):
    with Place(path.with_suffix("")) as place:
        place.define("bench.json", PLAYBOOK)
        app = place.open(store=path)
        yield lambda: walk(app), CLOSED, app.project.store.database._connection


@contextmanager
def waypost_with_branches(path):
    """Each step is one of two, chosen by a condition, so every reply ranks the priors."""
    steps = [
        {"id": f"{side}-{n}", "when": f"inputs.sides[{n}] == '{side}'", "prompt": "Do the work."}
        for n in range(STEPS)
        for side in SIDES
    ]
    with Place(path.with_suffix("")) as place:
        place.define("bench.json", {"inputs": {"sides": {"type": "array"}}, "steps": steps})
        app, chance = place.open(store=path), Random(1)

        def run():
            inputs = {"sides": chance.choices(SIDES, k=STEPS)}
            reply = app.playbooks.select("bench", inputs=inputs, begin=True)
            for _ in range(STEPS):
                reply = app.playbooks.next_step(ticket=reply.ticket)
            assert reply.status == "finished"

        for _ in range(60):  # until every step's rival has been seen often enough
            run()
        with patch.object(Priors, "next_in", autospec=True, side_effect=Priors.next_in) as ranking:
            run()
        assert ranking.call_count >= STEPS - 1, ranking.call_count
        yield run, CLOSED, app.project.store.database._connection


@contextmanager
def appends_alone(path):
    """The commits of one waypost run again and again, with nothing decided, hashed or folded."""
    with Place(path.with_suffix("")) as place:
        place.define("bench.json", PLAYBOOK)
        app = place.open(store=path)
        walk(app)
        log, commits = app.workspace.log, []
        for row in log.select_notifications(2, 1_000):  # the first is the pinned definition
            if codec.decode(row).call:
                commits.append([])
            commits[-1].append((row.originator_version, row.topic, row.state))

        def run():
            run_id = uuid4().hex[:16]
            for rows in commits:
                log.insert_events([StoredEvent(run_id, *row) for row in rows])

        yield run, CLOSED, app.project.store.database._connection


def burr_run(persister):
    """A function that makes one run, and saves each step through `persister()`."""
    from burr.core import ApplicationBuilder, action
    from burr.core.graph import GraphBuilder

    @action(reads=["done"], writes=["done"])
    def step(state):
        return state.update(done=state["done"] + 1)

    graph = (
        GraphBuilder()
        .with_actions(**dict.fromkeys(NAMES, step))
        .with_transitions(*pairwise(NAMES))
        .build()
    )

    def run():
        builder = (
            ApplicationBuilder().with_graph(graph).with_state(done=0).with_entrypoint(NAMES[0])
        )
        app = builder.with_state_persister(persister()).with_identifiers(app_id=uuid4().hex).build()
        for _ in NAMES:
            app.step()

    return run


def burr_persister(path):
    from burr.core.persistence import SQLitePersister

    persister = SQLitePersister(str(path), connection=connect(path, timeout=60))
    persister.initialize()
    return persister


@contextmanager
def burr(path):
    persister = burr_persister(path)
    yield burr_run(lambda: persister), BURR_STEPS, persister.connection


@contextmanager
def burr_behind_a_lock(path):
    """For many threads: they take turns on one connection."""
    persister, lock = burr_persister(path), Lock()
    save = persister.save

    def save_in_turn(*arguments, **keywords):
        with lock:
            save(*arguments, **keywords)

    persister.save = save_in_turn
    yield burr_run(lambda: persister), BURR_STEPS, persister.connection


@contextmanager
def burr_with_a_connection_each(path):
    of_thread = cache(lambda thread: burr_persister(path))
    yield burr_run(lambda: of_thread(get_ident())), BURR_STEPS, of_thread(get_ident()).connection


@contextmanager
def langgraph(path):
    import langsmith
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    langsmith.configure(enabled=False)

    class State(TypedDict):
        done: int

    builder = StateGraph(State)
    for name in NAMES:
        builder.add_node(name, lambda state: {"done": state["done"] + 1})
    for source, target in pairwise([START, *NAMES, END]):
        builder.add_edge(source, target)
    connection = connect(path)
    graph = builder.compile(checkpointer=SqliteSaver(connection))

    def run():
        graph.invoke({"done": 0}, {"configurable": {"thread_id": uuid4().hex}}, durability="sync")

    yield run, "SELECT count(*) FROM checkpoints", connection


@contextmanager
def dbos(path):
    from dbos import DBOS

    connections = []

    def creator():
        connections.append(connect(path))
        return connections[-1]

    DBOS(
        config={
            "name": "bench",
            "system_database_url": f"sqlite:///{path}",
            "db_engine_kwargs": {"creator": creator},
            "enable_otlp": False,
            "run_admin_server": False,
            "log_level": "ERROR",
        }
    )

    @DBOS.step()
    def step(done):
        return done + 1

    @DBOS.workflow()
    def run():
        done = 0
        for _ in NAMES:
            done = step(done)

    DBOS.launch()
    try:
        yield run, "SELECT count(*) FROM operation_outputs", connections[-1]
    finally:
        DBOS.destroy()
