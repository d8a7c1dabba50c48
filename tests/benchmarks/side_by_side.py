"""Timing systems that write to SQLite in turns, and checking that each really was durable."""

import sqlite3
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed


def compare(title, unit, systems, work, units, rounds):
    """Print each system's rate beside that of the one named "Waypost".

    `systems` gives for each name a context manager as in `peers`, and the package that it needs.
    `work(run)` is one round, which must commit `units` steps or items.
    """
    with TemporaryDirectory() as folder, ExitStack() as stack:
        present = [name for name, (_, needs) in systems.items() if find_spec(needs)]
        paths = {name: Path(folder, f"{n}.db") for n, name in enumerate(present)}
        opened = {name: stack.enter_context(systems[name][0](paths[name])) for name in present}
        for run, _, _ in opened.values():
            run()
        sizes = {name: _size(path) for name, path in paths.items()}
        counts = {name: _from_outside(paths[name], opened[name][1]) for name in present}
        seconds = in_turns(
            {name: partial(timed, work, run) for name, (run, _, _) in opened.items()}, rounds
        )
        total, rows = (rounds + 1) * units, []
        for name, (_, committed, connection) in opened.items():
            pragmas = [
                connection.execute(f"PRAGMA {pragma}").fetchone()[0]
                for pragma in ("journal_mode", "synchronous")
            ]
            assert pragmas == ["wal", 2], (name, pragmas)
            assert _from_outside(paths[name], committed) - counts[name] >= total, name
            rates = spread([units / each for each in seconds[name]])
            times = ratio(seconds[name], seconds["Waypost"])
            grown = (_size(paths[name]) - sizes[name]) / total
            rows.append([name, rates, f"{times:.2f}", f"{grown:,.0f}"])
    show(title, ["System", f"{unit} a second", "Waypost is this many times", "Bytes each"], rows)
    if missing := systems.keys() - opened.keys():
        print(f"  Not installed: {', '.join(sorted(missing))}. Add --group peers to uv run.")


def _from_outside(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchone()[0]


def _size(path):
    _from_outside(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    return path.stat().st_size
