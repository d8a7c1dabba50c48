"""Durable steps a second and store bytes a step, beside bare SQLite and any installed peers."""

from tests.benchmarks import peers
from tests.benchmarks.measuring import STEPS
from tests.benchmarks.side_by_side import compare

RUNS, ROUNDS = 20, 15
SYSTEMS = {
    "Bare SQLite": (peers.bare, "sqlite3"),
    "Waypost's appends alone": (peers.appends_alone, "waypost"),
    "Waypost": (peers.waypost, "waypost"),
    "Waypost, with conditions and ranked priors": (peers.waypost_with_branches, "waypost"),
    "Burr": (peers.burr, "burr"),
    "LangGraph": (peers.langgraph, "langgraph"),
    "DBOS": (peers.dbos, "dbos"),
}


def one_agent(run):
    for _ in range(RUNS):
        run()


if __name__ == "__main__":
    compare("Durable steps", "Steps", SYSTEMS, one_agent, RUNS * STEPS, ROUNDS)
