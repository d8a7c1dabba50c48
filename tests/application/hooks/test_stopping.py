from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import waypost
from tests.domain.workflow import test_properties as lists
from tests.domain.workflow.random_graphs import Referee, playbook
from tests.domain.workflow.test_graph_properties import SEEDS, Game
from tests.fixtures.hooks import begin
from tests.fixtures.playbooks import define
from tests.fixtures.project import Place
from waypost.application.hooks import replaying
from waypost.application.hooks.stopping import names_all, surely_left


def test_enforce_holds_a_stop_once_and_only_for_the_session_on_the_run(hook_app, ann, bob):
    run_id = begin(hook_app, ann, mode="enforce")
    hook_app.playbooks.next_step(run_id, 1)
    held = ann.stops()
    assert held["decision"] == "block"
    assert run_id in held["reason"] and 'remain: "mend", "review".' in held["reason"]
    assert ann.stops(again=True) is None
    assert bob.stops() is None


def test_a_stop_goes_through_under_advise(hook_app, ann):
    begin(hook_app, ann)
    assert ann.stops() is None


def test_a_stop_goes_through_at_a_gate_and_when_only_optional_steps_remain(hook_app, ann):
    run_id = begin(hook_app, ann, mode="enforce")
    for position in (1, 2, 3):
        hook_app.playbooks.next_step(run_id, position)
    assert ann.stops() is None
    hook_app.approvals.answer(hook_app.approvals.pending(run_id), True, "", "api")
    assert ann.stops()["decision"] == "block"
    assert hook_app.playbooks.next_step(run_id, 3).step.id == "tidy"
    assert ann.stops() is None


def test_a_stop_at_a_required_step_is_held_without_replaying_the_run(hook_app, ann, monkeypatch):
    begin(hook_app, ann, mode="enforce")
    monkeypatch.delattr(replaying, "steps_left")
    assert '"reproduce", "mend", "review".' in ann.stops()["reason"]


@pytest.mark.parametrize("has_flag", [False, True])
def test_a_required_step_that_will_be_skipped_holds_no_stop(place, ann, has_flag):
    steps = [{"id": "look", "required": False}, {"id": "mend", "skipConditions": ["done"]}]
    place.define("fix.json", {"steps": [step | {"prompt": "Do."} for step in steps]})
    app = place.open()
    run_id = app.playbooks.select("fix", mode="enforce").run_id
    app.playbooks.next_step(run_id, 0, ["done"] * has_flag)
    ann.takes_up(run_id)
    assert (ann.stops() is None) == has_flag


def test_a_held_stop_says_when_its_list_may_be_incomplete(place, ann):
    steps = [{"id": "look"}, {"id": "mend", "skipConditions": ["done"]}]
    place.define("fix.json", {"steps": [step | {"prompt": "Do."} for step in steps]})
    ann.takes_up(place.open().playbooks.select("fix", mode="enforce", begin=True).run_id)
    assert 'remain: "look", and perhaps others.' in ann.stops()["reason"]


def agrees_with_a_replay(workspace, run_id):
    """Check that the summary names no step that a replay does not. True if it names any."""
    run = workspace.overview.read(lambda overview: overview.runs.get(run_id))
    process = workspace.pinned.get(run.digest)
    if named := [] if run.waiting_for else surely_left(process, run):
        left = replaying.steps_left(workspace, run_id)
        assert named == left if names_all(process) else set(named) <= set(left)
    return bool(named)


def test_in_any_graph_the_summary_holds_a_stop_only_if_a_replay_would(place):
    app, held = place.open(), []

    class Watched(Game):
        def give(self, command):
            super().give(command)
            held.append(agrees_with_a_replay(app.workspace, self.id))

    for seed in range(SEEDS // 3):
        book, inner = playbook(random := Random(seed))
        place.define("book.json", book), place.define("inner.json", inner)
        with suppress(waypost.InvalidInput):
            Watched([app], Referee(book, inner), random).play()
    assert sum(held) > SEEDS / 3


@settings(max_examples=30)
@given(book=lists.books, mode=lists.modes, moves=st.lists(lists.moves, min_size=10, max_size=30))
def test_in_any_list_the_summary_holds_a_stop_only_if_a_replay_would(
    tmp_path_factory, book, mode, moves
):
    with Place(tmp_path_factory.mktemp("list")) as place:
        define(place, *book, name="book", mode=mode)
        app = place.open()
        run_id = app.playbooks.select("book").run_id
        for move in moves:
            with suppress(waypost.WaypostError):
                lists.make(app, run_id, move)
            agrees_with_a_replay(app.workspace, run_id)
