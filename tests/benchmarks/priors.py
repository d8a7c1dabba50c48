"""The priors' log loss on the sets in a folder of NAME.train.csv and NAME.test.csv, if one is
given, and their intervals' coverage on simulated chains. Neither depends on the machine."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import waypost
from tests.benchmarks.measuring import show
from tests.fixtures.catalogs import read
from tests.fixtures.markov_chains import KINDS, coverage
from waypost.application.analytics.evaluation import evaluate
from waypost.application.guidance.importing import import_runs

SIZES, SEEDS = (5, 50, 500), range(10)


def scores(train):
    name = train.name.removesuffix(".train.csv")
    with TemporaryDirectory() as folder, waypost.open(folder) as app:
        import_runs(app.workspace, app.caller, name, read(train))
        ours = evaluate(app.workspace, name, read(train.with_name(f"{name}.test.csv")))
    bits = [f"{score.log_loss_bits:.3f}" for score in (ours, ours.baseline)]
    shares = [
        f"{x:.1%}" for x in (ours.top1, ours.baseline.top1, ours.top3, ours.calibration_error)
    ]
    return [name, ours.predictions, *bits, *shares]


def pooled(counts):
    return f"{sum(held for held, _ in counts) / sum(n for _, n in counts):.1%}"


def main():
    for folder in sys.argv[1:]:
        headings = ["Set", "Predictions", "Bits", "(first order)", "Top 1", "(first order)"]
        rows = map(scores, sorted(Path(folder).glob("*.train.csv")))
        show("Held-back runs", [*headings, "Top 3", "Calibration error"], rows)
    found = {(k, n): [coverage(k, n, seed) for seed in SEEDS] for k in KINDS for n in SIZES}
    rows = [[kind, *(pooled(found[kind, n]) for n in SIZES)] for kind in KINDS]
    rows.append(["All", *(pooled([c for k in KINDS for c in found[k, n]]) for n in SIZES)])
    title = f"Coverage of 90% intervals: {pooled([c for some in found.values() for c in some])}"
    show(title, ["Order, steps, concentration", *(f"{n} runs" for n in SIZES)], rows)


if __name__ == "__main__":
    main()
