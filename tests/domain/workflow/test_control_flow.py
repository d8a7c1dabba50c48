"""Groups, loops, rounds, parallel steps, and where a failure leads."""

import pytest

import waypost
from tests.fixtures.playbooks import lead, pass_time
from tests.fixtures.project import of_type

pytestmark = pytest.mark.usefixtures("audited")

TASKS = """
    steps:
      - id: build
        for_each: "['a', 'b']"
        steps:
          - {id: code, prompt: "Code {{ item }}, number {{ loop.index }}."}
          - {id: test, prompt: Test., on_failure: {goto: code, max: 1}}
      - {id: tell, prompt: "{{ steps.build.output }}"}
"""


def test_a_loop_takes_each_item_and_gives_their_outputs(place):
    agent = lead(place, TASKS)
    assert (agent.at, agent.reply.step.prompt) == ("code[1]", "Code a, number 1.")
    assert [agent.close(note=note) for note in "wxyz"] == ["test[1]", "code[2]", "test[2]", "tell"]
    assert agent.reply.step.prompt == '["x", "z"]'


def test_items_are_not_rework_and_a_route_is(place):
    agent = lead(place, TASKS)
    agent.close(), agent.fail(), agent.walk()
    attempts = [(e.instance, e.attempt) for e in of_type(agent.events, "ActionClosed")]
    assert [key for key, attempt in attempts if attempt > 1] == ["code[1]", "test[1]"]
    [stats] = agent.app.statistics.stats("book").definitions
    assert {(s.done, s.most_rounds) for s in stats.steps if s.step == "code"} == {(3, 2)}


def test_a_routes_count_is_kept_for_each_item(place):
    agent = lead(place, TASKS)
    assert [agent.close(), agent.fail("Red"), agent.reply.step.feedback] == [
        "test[1]", "code[1]", "'test[1]' failed. Red",
    ]  # fmt: skip
    assert [agent.close(), agent.close(), agent.close(), agent.fail()] == [
        "test[1]", "code[2]", "test[2]", "code[2]",
    ]  # fmt: skip
    assert [agent.close(), agent.fail(), agent.answer()] == ["test[2]", "waiting", "code[2]"]


def test_nested_loops_name_both_items(place):
    agent = lead(
        place,
        """
        steps:
          - id: rows
            for_each: "[1, 2]"
            as: row
            steps: [{id: cell, for_each: "['x', 'y']", prompt: "{{ row }}{{ item }}"}]
        """,
    )
    seen = []
    while agent.at != "finished":
        seen.append((agent.at, agent.reply.step.prompt))
        agent.close()
    assert seen == [
        ("cell[1][1]", "1x"), ("cell[1][2]", "1y"), ("cell[2][1]", "2x"), ("cell[2][2]", "2y"),
    ]  # fmt: skip


def test_an_empty_list_passes_and_too_long_a_one_fails(place):
    book = "inputs: {all: {type: array}}\nsteps: [{id: a, for_each: inputs.all, prompt: Do.}]"
    assert lead(place, book, inputs={"all": []}).reply.outcome == "success"
    agent = lead(place, book, {"limits": {"items": 2}}, inputs={"all": [1, 2, 3]})
    assert agent.reply.outcome == "failure"
    assert "limit 'items'" in agent.reply.message


def test_continue_tries_every_item_and_a_failed_one_gives_null(place):
    agent = lead(
        place,
        """
        steps:
          - {id: each, for_each: "[1, 0, 3]", run: 'test $N != 0 && echo $N',
             env: {N: "{{ item }}"}, on_failure: continue}
          - {id: tell, prompt: "{{ steps.each.result }} {{ steps.each.output }}"}
        """,
    )
    assert agent.reply.step.prompt == 'failed ["1", null, "3"]'


def test_rounds_go_on_until_the_condition_holds_and_a_person_lifts_their_cap(place):
    agent = lead(
        place,
        """
        steps:
          - {id: polish, prompt: "Round {{ loop.index }}", until: "steps.polish.note == 'ok'", max: 2}
        """,  # noqa: E501
    )
    assert [agent.close(), agent.reply.step.prompt, agent.close()] == [
        "polish", "Round 2", "waiting",
    ]  # fmt: skip
    assert (agent.answer(), agent.reply.step.prompt) == ("polish", "Round 3")
    assert (agent.close(note="ok"), agent.reply.outcome) == ("finished", "success")
    assert {event.attempt for event in of_type(agent.events, "ActionClosed")} == {1}


DIAMOND = """
    steps:
      - {id: a, prompt: A}
      - {id: left, prompt: L, needs: [a], on_failure: stop}
      - {id: right, prompt: R, needs: [a]}
      - {id: join, prompt: J, needs: [left, right], on_failure: {goto: left, max: 2}}
"""


def test_one_agent_takes_parallel_steps_in_turn(place):
    agent = lead(place, DIAMOND)
    assert (agent.close(), agent.reply.ready) == ("left", ["right"])
    assert agent.walk() == ["left", "right", "join"]


def test_a_route_back_reopens_only_what_depends_on_its_target(place):
    agent = lead(place, DIAMOND)
    agent.close(), agent.close(), agent.close()
    assert agent.fail() == "left"
    assert agent.walk() == ["left", "join"]


def test_priors_follow_each_branchs_own_predecessor(place):
    agent = lead(place, DIAMOND)
    agent.walk()
    after_a = agent.app.priors("book", ["a"]).next
    assert {p.action for p in after_a if p.observations} == {"left", "right"}
    after_left = agent.app.priors("book", ["left"]).next
    assert "right" not in {p.action for p in after_left if p.observations}


def test_a_stop_starts_nothing_new_but_lets_work_under_way_end(place):
    agent = lead(place, DIAMOND)
    agent.close()
    worker = agent.app.playbooks.claim(agent.id)
    assert (worker.step.id, agent.fail()) == ("right", "waiting")
    assert agent.app.playbooks.next_step(ticket=worker.ticket).status == "closed"
    assert (agent.close(), agent.reply.outcome) == ("finished", "failure")
    with pytest.raises(waypost.Refused, match="cannot be a success"):
        agent.app.runs.finish(agent.id, "success")


def test_a_retry_keeps_what_was_finished(place):
    agent = lead(place, DIAMOND)
    agent.close()
    worker = agent.app.playbooks.claim(agent.id)
    agent.app.playbooks.next_step(ticket=worker.ticket)
    agent.fail()
    assert agent.app.approvals.retry(agent.id).active_steps == ["left"]
    ticket = agent.app.runs.status(agent.id).runs[0].next_call.arguments["ticket"]
    agent.reply = agent.app.playbooks.next_step(ticket=ticket)
    assert "It broke" in agent.reply.step.feedback
    assert (agent.walk(), agent.reply.outcome) == (["left", "join"], "success")


def test_a_failure_rises_to_the_level_that_handles_it(place):
    agent = lead(
        place,
        """
        steps:
          - id: outer
            on_failure: {goto: mend, max: 1}
            steps:
              - {id: inner, steps: [{id: boom, run: exit 1}, {id: never, prompt: N}]}
              - {id: nor, prompt: N}
          - {id: between, prompt: B}
          - {id: mend, prompt: M}
        """,
    )
    assert agent.walk() == ["mend"]


def test_routes_are_chosen_by_their_conditions(place):
    book = """
        steps:
          - {id: plan, prompt: P}
          - {id: code, prompt: C}
          - id: test
            prompt: T
            on_failure:
              - {when: "'design' in steps.test.note", goto: plan, max: 1}
              - {goto: code, max: 1}
    """
    agent = lead(place, book)
    agent.close(), agent.close()
    assert [agent.fail("typo"), agent.close(), agent.fail("design")] == ["code", "test", "plan"]


def test_a_pause_survives_a_restart(place):
    agent = lead(place, "steps: [{id: rest, wait: 10m}, {id: b, prompt: B}]")
    assert (agent.at, agent.reply.waiting_for) == ("waiting", "timer")
    agent.app = place.open()
    assert agent.close() == "waiting"
    pass_time(agent.app, 601)
    assert agent.close() == "b"


@pytest.mark.parametrize(
    "step", ["prompt: A, on_failure: stop", "ask: Well?", "steps: [{id: b, prompt: B}]"]
)
def test_silence_never_passes_a_step(place, step):
    agent = lead(place, f"steps: [{{id: a, timeout: 5m, {step}}}]")
    pass_time(agent.app, 301)
    [run] = agent.app.runs.status(agent.id).runs
    assert (run.status, run.outcome) == ("finished", "failure")
    assert "timed out" in agent.run.reason


def test_an_early_end_gives_its_outcome_and_reason(place):
    agent = lead(place, "steps: [{id: a, finish: failure, reason: No tests}, {id: b, prompt: B}]")
    assert (agent.reply.outcome, agent.run.reason) == ("failure", "No tests")
