import json
import re

import pytest

from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import ROOT
from tests.fixtures.stores import STEPS, edit_text, plain_runs, tamper, wander
from waypost.adapters.outbound.narration.phrases import phrase
from waypost.application.analytics.diff import diff
from waypost.domain.core.errors import NotFound
from waypost.domain.core.vocabulary import Mode


def forks(place, *arguments, **settings):
    changed = diff(place.open(**settings).workspace, *arguments).changed
    return {change.run_id: change.fork for change in changed}


def test_the_manuals_edit_is_reported_as_the_manual_shows(place):
    page = (ROOT / "docs/diff.md").read_text("utf-8")
    before, after = re.findall(r"^```yaml\n(.*?)^```", page, re.M | re.S)
    place.define("release.yml", before)
    app = place.open()
    Walk(app, "release", task="Release 2.0").through(0, 1, 2, 3)
    hasty = Walk(app, "release", task="Release 2.1")
    hasty.through(0, 2, 3)
    assert place.json("diff")["changed"] == []
    place.define("release.yml", after)
    shown = place.cli("diff", "release", code=1).stdout
    assert shown.replace(hasty.id[:8], "5c1e09ab") in page
    found = place.json("diff", code=1)
    assert found["runs"] == 2
    assert [(c["run_id"], c["step"], c["after"][:7]) for c in found["changed"]] == [
        (hasty.id, "changelog", "Refused")
    ]


@pytest.mark.parametrize(
    ("steps", "step_", "after"),
    [
        (["a", "c"], "b", "Opened 'c'"),
        (["a", "c", "b"], "b", "Opened 'c'"),
        (["a", "new", "b", "c"], "b", "Opened 'new'"),
        (["a", "b", "c", "d"], "d", "Opened 'd'"),
        (["a", "b"], "c", "Finished"),
        (["a", step("b", approval="required"), "c"], "b", "Waited for a person"),
        (["a", step("b", verify="touch ran"), "c"], "b", "Began to check"),
        ([step("a", outputs=["x"]), step("b", skipConditions=["x"]), "c"], "b", "Skipped 'b'"),
    ],
)
def test_an_edit_to_the_path_is_a_departure_and_nothing_is_executed(place, steps, step_, after):
    (run,) = plain_runs(place, 1)
    define(place, *steps)
    fork = forks(place, allow_verify=True)[run]
    assert fork.step == step_
    assert phrase(fork.decided).startswith(after)
    assert not (place.folder / "ran").exists()


@pytest.mark.parametrize("seed", range(4))
def test_wording_alone_changes_no_run_however_it_went(place, seed):
    path = define(place, *STEPS)
    wander(place.open(), seed)
    steps = json.loads(path.read_text())["steps"]
    reworded = [each | {"prompt": "Other words.", "outputs": ["unused"]} for each in steps]
    define(place, *reworded, description="New")
    found = diff(place.open().workspace)
    assert (found.runs, found.changed) == (6, [])


def test_only_the_runs_that_met_the_edit_change(place):
    define(place, *STEPS)
    app = place.open()
    smooth, bumpy = Walk(app), Walk(app)
    smooth.through(0, 1, 2, 3, 4)
    bumpy.through(0, 1, 2, 3)
    bumpy.to(4, result="failed")
    define(place, *STEPS[:3], step("test", on_failure="plan"), STEPS[4])
    assert {run: fork.decided.step for run, fork in forks(place).items()} == {bumpy.id: "plan"}


def test_a_move_that_only_now_counts_says_so_and_a_missing_store_warns(place):
    define(place, "a", step("b", required=False), "c")
    assert "does not exist" in place.cli("diff").stderr
    walk = Walk(place.open())
    walk.through(0, 1)
    walk.skip()
    define(place, "a", "b", "c")
    (change,) = place.json("diff", code=1)["changed"]
    assert change["before"] == "The move counts as neither followed nor ignored"
    assert change["after"] == "Went to 'c' instead of 'b'"


def test_a_run_keeps_a_mode_that_the_definition_did_not_give_it(place):
    define(place, "a", "b", "c")
    advised, watched = Walk(place.open()), Walk(place.open(mode="observe"))
    for walk in (advised, watched):
        walk.through(0, 2)
    define(place, "a", "b", "c", description="Reworded")
    assert forks(place) == forks(place, mode="enforce") == {}
    assert forks(place, None, Mode.ENFORCE).keys() == {advised.id, watched.id}
    define(place, "a", "b", "c", mode="enforce")
    assert forks(place).keys() == {advised.id}


def test_runs_that_cannot_be_compared_are_counted_apart_and_a_broken_file_fails(place):
    hurt, headless, _ = plain_runs(place, 3)
    tamper(place, "DELETE FROM stored_events", headless, 1)
    edit_text(place, hurt, 4, "First", "Forged")
    other = define(place, "x", name="other")
    Walk(place.open(), "other").to(0)
    other.unlink()
    workspace = place.open().workspace
    found = diff(workspace)
    assert (found.runs, found.damaged, found.undefined, found.errors) == (1, 2, {"other": 1}, [])
    with pytest.raises(NotFound, match="no file defines it"):
        diff(workspace, "other")
    with pytest.raises(NotFound, match="Known: book, other"):
        diff(workspace, "boke")
    other.write_text('{"steps": [')
    assert "other.json:1" in place.cli("diff", code=1).stderr
