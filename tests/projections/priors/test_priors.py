from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fixtures.catalogs import bring, log_of, read
from tests.fixtures.markov_chains import KINDS, NO_OUTLINE, coverage, learned
from tests.fixtures.project import shared
from waypost import Refused
from waypost.application.analytics.evaluation import evaluate
from waypost.application.guidance.importing import import_runs
from waypost.domain.core.definition import Outline
from waypost.domain.core.vocabulary import END
from waypost.projections.priors import backoff
from waypost.projections.priors.projection import Trail

WRITTEN = Outline(dict.fromkeys("abc", ""), {"a": ("b",)})
REFERENCE = {
    "tau_airline": (523, 1.934, 1.621),
    "openhands": (258, 1.969, 1.866),
    "repairagent": (288, 1.613, 1.450),
    "star": (8949, 3.085, 2.522),
}
"""Predictions, and the bits of the first-order and of the plain back-off model."""


@given(st.lists(st.text("abcd", max_size=9), max_size=8), st.text("abcd", max_size=8))
def test_probabilities_sum_to_one_and_lie_in_their_intervals(runs, tail):
    priors, trail = learned([*run, END] for run in runs), Trail("chain")
    for step in tail:
        trail.extend(step, step)
    in_a_run = priors.next_on(trail, WRITTEN, among=[*"abcd", END], size=5)
    for ranked in (in_a_run, priors.after("chain", WRITTEN, list(tail))):
        assert sum(prior.probability for prior in ranked) == pytest.approx(1)
        assert all(p.interval[0] <= p.probability <= p.interval[1] for p in ranked)


def test_the_written_step_leads_until_two_runs_do_otherwise():
    first = learned([]).after("chain", WRITTEN, ["a"])[0]
    assert (first.action, first.probability, first.observations) == ("b", pytest.approx(0.85), 0)
    assert learned([["a", "c", END]] * 2).after("chain", WRITTEN, ["a"])[0].action == "c"


def test_a_short_tail_is_answered_from_plain_counts():
    priors = learned([[*"xab", END]] * 90 + [[*"yac", END]] * 10)
    best = priors.after("chain", NO_OUTLINE, ["a"])[0]
    assert (best.action, best.observations, best.out_of) == ("b", 90, 100)
    assert best.probability == pytest.approx(0.9, abs=0.02)
    assert priors.after("chain", NO_OUTLINE, ["y", "a"])[0].action == "c"


def test_a_failed_step_is_another_context(catalog_app):
    for _ in range(3):
        run = catalog_app.guidance.start("repair").run_id
        for step, result in (("try", "failed"), ("fix", "passed"), ("try", "passed")):
            catalog_app.guidance.report(run, step, result=result)
        catalog_app.guidance.report(run, "done")
    assert [catalog_app.priors("repair", [s]).next[0].action for s in ("try:failed", "try")] == [
        "fix",
        "done",
    ]
    assert "'tyr' is not a known step" in catalog_app.priors("repair", ["tyr"]).warnings[0]


def test_intervals_cover_the_truth_about_nine_times_in_ten():
    counts = [coverage(k, runs, seed) for k in KINDS for runs in (5, 50, 500) for seed in (0, 1)]
    assert 0.85 <= sum(held for held, _ in counts) / sum(n for _, n in counts) <= 0.95


def test_invented_names_grow_neither_the_model_nor_a_prediction_without_bound(monkeypatch):
    monkeypatch.setattr(backoff, "MAX_CELLS", 3_000)
    monkeypatch.setattr(backoff, "MAX_NAMES", 1_000)
    priors = learned(["usual", f"invented{n}", END] for n in range(10_000))
    assert priors.models["chain"].cells <= 4_001
    scored = priors.next_on(Trail("chain"), NO_OUTLINE)
    assert scored[0].action == "usual" and len(scored) <= 2 * backoff.COMMONEST


def test_evaluation_scores_the_served_model_and_imports_nothing(catalog_app, tmp_path):
    bring(catalog_app, {"1": "x"}, name="n")
    with pytest.raises(Refused, match="two finished runs"):
        evaluate(catalog_app.workspace, "n")
    scored = evaluate(catalog_app.workspace, "n", read(tmp_path / "test.csv", log_of({"1": "x"})))
    assert scored.baseline.log_loss_bits == pytest.approx(-log2(1.5 / 2))
    served = [catalog_app.priors("n", tail).next[0].probability for tail in ([], ["", "x"])]
    assert scored.log_loss_bits == pytest.approx(-sum(map(log2, served)) / 2)
    assert "too good" in scored.warnings[0] and len(catalog_app.runs.listing().runs) == 1


def test_a_split_learns_nothing_from_the_runs_it_holds_back(catalog_app):
    bring(catalog_app, dict.fromkeys("abcd", "x"), name="n")
    bring(catalog_app, {"e": "y y y"}, name="n")
    scored = evaluate(catalog_app.workspace, "n")
    assert (scored.train_runs, scored.predictions) == (4, 4) and scored.log_loss_bits > 2


def test_on_public_traces_the_priors_beat_both_references(catalog_app):
    bits = []
    for name, (predictions, first_order, _) in REFERENCE.items():
        import_runs(
            catalog_app.workspace,
            catalog_app.caller,
            name,
            read(shared(f"traces/{name}.train.csv")),
        )
        scored = evaluate(catalog_app.workspace, name, read(shared(f"traces/{name}.test.csv")))
        assert scored.predictions == predictions
        assert scored.log_loss_bits < round(scored.baseline.log_loss_bits, 3) == first_order
        bits.append(scored.log_loss_bits)
    assert sum(bits) <= sum(plain for _, _, plain in REFERENCE.values())


def test_a_step_reply_mentions_history_only_once_it_clearly_disagrees(place):
    place.define("book.json", {"steps": [{"id": step, "prompt": "Do it"} for step in "abc"]})
    playbooks, mentioned = place.open().playbooks, []
    for _ in range(7):
        run = playbooks.select("book").run_id
        playbooks.next_step(run, 0)
        reply = repr(playbooks.next_step(run, 1))
        mentioned.append("earlier runs did 'c' next" in reply)
        playbooks.skip_step(run, "Not needed")
        playbooks.next_step(run, 3)
    assert mentioned == [False] * 5 + [True] * 2 and "6 times out of 6" in reply
