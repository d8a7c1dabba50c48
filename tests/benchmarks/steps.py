"""Durable steps a second and store bytes a step, beside bare SQLite and any installed peers."""

import sqlite3
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import peers
from tests.benchmarks.measuring import STEPS, in_turns, ratio, show, spread, timed

RUNS, ROUNDS = 20, 15
SYSTEMS = {
    "Bare SQLite": (peers.bare, "sqlite3"),
    "Waypost's appends alone": (peers.appends_alone, "waypost"),
    "Waypost": (peers.waypost, "waypost"),
    "Burr": (peers.burr, "burr"),
    "LangGraph": (peers.langgraph, "langgraph"),
    "DBOS": (peers.dbos, "dbos"),
}


def from_outside(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchone()[0]


def size(path):
    from_outside(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    return path.stat().st_size


def rate(run):
    return RUNS * STEPS / sum(timed(run) for _ in range(RUNS))


def main():
    with TemporaryDirectory() as folder, ExitStack() as stack:
        paths = {
            name: Path(folder, f"{name}.db")
            for name, (_, needs) in SYSTEMS.items()
            if find_spec(needs)
        }
        systems = {
            name: stack.enter_context(SYSTEMS[name][0](path)) for name, path in paths.items()
        }
        for run, _, _ in systems.values():
            run()
        before = {name: size(path) for name, path in paths.items()}
        rates = in_turns(
            {name: partial(rate, run) for name, (run, _, _) in systems.items()}, ROUNDS
        )
        steps, rows = (ROUNDS + 1) * RUNS * STEPS, []
        for name, (_, committed, connection) in systems.items():
            pragmas = [
                connection.execute(f"PRAGMA {p}").fetchone()[0]
                for p in ("journal_mode", "synchronous")
            ]
            assert pragmas == ["wal", 2], (name, pragmas)
            assert from_outside(paths[name], committed) >= steps, name
            grown = (size(paths[name]) - before[name]) / steps
            rows.append(
                [
                    name,
                    spread(rates[name]),
                    f"{ratio(rates['Waypost'], rates[name]):.2f}",
                    f"{grown:,.0f}",
                ]
            )
    show(
        "Durable steps",
        ["System", "Steps a second", "Waypost is this many times", "Bytes a step"],
        rows,
    )
    if missing := SYSTEMS.keys() - systems.keys():
        print(f"  Not installed: {', '.join(sorted(missing))}. Add --group peers to uv run.")


if __name__ == "__main__":
    main()
