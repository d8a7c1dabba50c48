"""Calls that arrive together share a commit, and each still gets what it would have got alone."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event, get_ident
from time import sleep

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import of_type
from waypost.application.audit.service import audit
from waypost.application.eventstore.batching import BatchQueue
from waypost.application.runs.update import InCallersThread
from waypost.domain import registry
from waypost.domain.core.errors import StoreError
from waypost.domain.workflow.commands import Advance


@pytest.fixture
def app(place):
    define(place, "a", "b", "c")
    return place.open()


@pytest.fixture
def commits(app, monkeypatch):
    """The runs of each commit that went through."""
    made, insert = [], app.workspace.log.insert_events

    def counted(rows):
        positions = insert(rows)
        made.append({row.originator_id for row in rows})
        return positions

    monkeypatch.setattr(app.workspace.log, "insert_events", counted)
    return made


def until(condition):
    while not condition():
        sleep(0.001)


def together(app, *calls):
    """Make calls so that they are served as one batch, in order. Give each result or error."""
    writer, first, release = app.workspace.runs._writer, Walk(app), Event()

    def hold_up_the_queue(run, command):
        release.wait()
        return []

    blocker = partial(
        app.workspace.runs.execute, first.id, Advance(0), caller_of(app), None,
        hold_up_the_queue,
    )  # fmt: skip
    with ThreadPoolExecutor(len(calls) + 1) as pool:
        futures = []
        for call in (blocker, *calls):
            futures.append(pool.submit(call))
            until(lambda: len(writer._queue._waiting) == len(futures))
        release.set()
    return [future.exception() or future.result() for future in futures[1:]]


def caller_of(app):
    return app.playbooks._caller


def begun(app, count):
    walks = [Walk(app) for _ in range(count)]
    for walk in walks:
        walk.to(0)
    return walks


def closed(place, walk):
    return [event.step for event in of_type(place.events(walk.id), "ActionClosed")]


def test_steps_of_many_runs_and_a_new_run_share_one_commit(app, place, commits):
    walks = begun(app, 5)
    *replies, new = together(app, *[partial(w.to, 1) for w in walks], partial(Walk, app))
    assert [reply.step.id for reply in replies] == ["b"] * 5
    assert commits[-1] == {walk.id for walk in (*walks, new)}
    assert audit(place.open().workspace).ok


def test_commands_for_one_run_share_a_commit_and_each_sees_the_one_before(app, place, commits):
    (walk,) = begun(app, 1)
    before = len(commits)
    replies = together(app, partial(walk.to, 1), partial(walk.to, 2))
    assert [reply.step.id for reply in replies] == ["b", "c"]
    assert commits[before + 1 :] == [{walk.id}]
    assert closed(place, walk) == ["a", "b"]
    assert audit(place.open().workspace).ok


def test_one_callers_conflict_fails_nobody_and_the_commit_is_still_shared(app, place, commits):
    stale, *others = begun(app, 3)
    place.open().playbooks.next_step(stale.id, 1)
    replies = together(app, partial(stale.to, 2), *[partial(walk.to, 1) for walk in others])
    assert [reply.step.id for reply in replies] == ["c", "b", "b"]
    assert commits[-1] == {walk.id for walk in (stale, *others)}
    assert [closed(place, walk) for walk in (stale, *others)] == [["a", "b"], ["a"], ["a"]]


def test_a_refusal_goes_to_its_own_caller_only(app, place):
    sound, unstorable, misnamed = begun(app, 3)
    results = together(
        app,
        partial(unstorable.to, 1, note="\ud800"),
        partial(sound.to, 1),
        partial(misnamed.to, 1, request_id="\n"),
    )
    assert [type(result) for result in results[::2]] == [waypost.InvalidInput] * 2
    assert [closed(place, walk) for walk in (sound, unstorable, misnamed)] == [["a"], [], []]


def test_a_request_that_is_repeated_within_a_batch_is_recorded_once(app, place):
    (walk,) = begun(app, 1)
    step, start = partial(walk.to, 1, request_id="r"), partial(Walk, app, request_id="s")
    first, again, started, started_again = together(app, step, step, start, start)
    assert (first, started.id) == (again, started_again.id)
    assert closed(place, walk) == ["a"]
    assert len(of_type(place.events(started.id), "RunStarted")) == 1


def test_two_first_runs_of_a_definition_in_one_batch_pin_it_once(app, place):
    define(place, "x", name="other")
    walks = together(app, partial(Walk, app, "other"), partial(Walk, app, "other"))
    assert len({walk.id for walk in walks}) == 2
    assert len(of_type(place.events(), "DefinitionPinned")) == 2


@pytest.mark.parametrize("went_through", [False, True])
def test_a_commit_that_fails_is_acknowledged_to_nobody_and_not_tried_again(
    app, place, monkeypatch, went_through
):
    walks, insert = begun(app, 2), app.workspace.log.insert_events

    def failing(rows):
        is_shared = len({row.originator_id for row in rows}) > 1
        positions = insert(rows) if went_through or not is_shared else None
        if is_shared:
            raise StoreError("Store unavailable", "The connection broke.")
        return positions

    monkeypatch.setattr(app.workspace.log, "insert_events", failing)
    results = together(app, *[partial(walk.to, 1) for walk in walks])
    assert [type(result) for result in results] == [StoreError] * 2
    assert [closed(place, walk) for walk in walks] == [["a"] * went_through] * 2
    assert [walk.to(1).step.id for walk in walks] == ["b", "b"]
    assert [closed(place, walk) for walk in walks] == [["a"]] * 2


def test_a_users_code_runs_in_its_own_thread_and_may_itself_change_a_run(app, place):
    outer, inner = begun(app, 2)
    threads = []

    def decide(run, command):
        threads.append(get_ident())
        inner.to(1)
        return registry.decide(run, command)

    runs = app.workspace.runs
    runs.execute(outer.id, Advance(1), caller_of(app), decide=InCallersThread(decide))
    assert threads == [get_ident()]
    assert [closed(place, walk) for walk in (outer, inner)] == [["a"], ["a"]]


def test_threads_of_two_processes_that_race_on_the_same_runs_close_each_step_once(place):
    steps = [f"s{n}" for n in range(12)]
    define(place, *steps)
    apps = [place.open(), place.open()]
    walks = begun(apps[0], 6)

    def race(seed):
        chance = random.Random(seed)
        for position in range(1, len(steps) + 1):
            for walk in chance.sample(walks, len(walks)):
                playbooks = chance.choice(apps).playbooks
                playbooks.next_step(walk.id, position, request_id=f"to-{position}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(race, range(8)))
    assert [closed(place, walk) for walk in walks] == [steps] * len(walks)
    assert audit(place.open().workspace).ok


def test_an_interrupted_server_of_a_batch_leaves_nobody_waiting():
    release, served = Event(), []

    def serve(batch):
        release.wait()
        served.append(batch)
        if "interrupted" in batch:
            raise KeyboardInterrupt

    queue = BatchQueue(serve)
    with ThreadPoolExecutor(3) as pool:
        futures = []
        for item in ("first", "interrupted", "beside it"):
            futures.append(pool.submit(queue.submit, item))
            until(lambda: len(queue._waiting) == len(futures))
        release.set()
    queue.submit("later")
    assert served == [["first"], ["interrupted", "beside it"], ["later"]]
    assert [bool(future.exception()) for future in futures] == [False, True, False]
