"""Sixteen agents through one process, each in its own thread and on its own runs."""

from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import peers
from tests.benchmarks.measuring import STEPS
from tests.benchmarks.side_by_side import compare

AGENTS, RUNS, ROUNDS = 16, 5, 9
SYSTEMS = {
    "Waypost": (peers.waypost, "waypost"),
    "Waypost, with conditions and ranked priors": (peers.waypost_with_branches, "waypost"),
    "Burr, a connection for each thread": (peers.burr_with_a_connection_each, "burr"),
    "Burr, one connection behind a lock": (peers.burr_behind_a_lock, "burr"),
}


def main():
    with ThreadPoolExecutor(AGENTS) as pool:

        def all_agents(run):
            list(pool.map(lambda _: [run() for _ in range(RUNS)], range(AGENTS)))

        compare(f"{AGENTS} agents", "Steps", SYSTEMS, all_agents, AGENTS * RUNS * STEPS, ROUNDS)


if __name__ == "__main__":
    main()
