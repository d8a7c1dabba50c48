"""Imported steps a second beside live ones, and a guided step among 10,000 invented names."""

from contextlib import contextmanager
from random import Random
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import PLAYBOOK, STEPS, in_turns, ratio, show, spread, timed, walk
from tests.fixtures.catalogs import REPAIR, log_of, read
from tests.fixtures.project import Place
from waypost.application.guidance.importing import import_runs

ROUNDS, LIVE_RUNS = 3, 50
NAMES = ["inspect", "adjust", "test_ride", "order_part"]


@contextmanager
def project():
    with TemporaryDirectory() as folder, Place(folder) as place:
        place.define("bench.json", PLAYBOOK)
        place.define("repair.json", REPAIR)
        yield place.open()


def load(app, name, text):
    return import_runs(app.workspace, app.caller, name, read(app.project.folder / "log.csv", text))


def live():
    with project() as app:
        walk(app)
        return LIVE_RUNS * STEPS / sum(timed(walk, app) for _ in range(LIVE_RUNS))


def imported(steps, name):
    random = Random(0)
    text = log_of({n: " ".join(random.choices(NAMES, k=STEPS)) for n in range(steps // STEPS)})
    with project() as app:
        return steps / timed(load, app, name, text)


def guided(invented):
    def run(app):
        run_id = app.guidance.start("repair").run_id
        for step in random.choices(NAMES, k=STEPS):
            app.guidance.report(run_id, step)

    random = Random(0)
    with project() as app:
        load(app, "repair", log_of({n: f"adjust new{n % invented}" for n in range(10_000)}))
        return 4 * LIVE_RUNS * STEPS / sum(timed(run, app) for _ in range(4 * LIVE_RUNS))


def compare(title, measures):
    rates = in_turns(measures, ROUNDS)
    first = next(iter(rates.values()))
    rows = [[name, spread(each), f"{ratio(each, first):.2f}"] for name, each in rates.items()]
    show(title, ["", "Steps a second", "Times the first"], rows)


def main():
    imports = {
        "Live playbook steps": live,
        "Import 10,000 steps": lambda: imported(10_000, "new"),
        "Import 100,000 steps": lambda: imported(100_000, "new"),
        "Import 10,000, judged by a catalog": lambda: imported(10_000, "repair"),
    }
    compare("Import, from the file to the disk and the projections", imports)
    compare("Guided steps", {"10 names": lambda: guided(10), "10,000": lambda: guided(10_000)})


if __name__ == "__main__":
    main()
