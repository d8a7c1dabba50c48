"""Questions, conditional gates, and the ways in which a run might slip past one."""

import pytest

import waypost
from tests.fixtures.playbooks import lead
from waypost.application.approvals.screen import screen

pytestmark = pytest.mark.usefixtures("audited")

SHIP = """
    steps:
      - {id: ship, ask: What now?, options: [pr, keep, reject]}
      - {id: tell, prompt: "{{ steps.ship.output }}: {{ steps.ship.note }}"}
"""


def test_any_option_passes_a_question(place):
    agent = lead(place, SHIP)
    assert "waypost answer" in agent.reply.message
    with pytest.raises(waypost.InvalidInput, match="pr, keep, reject"):
        agent.answer(value="merge")
    assert (agent.answer(value="PR", reason="Go"), agent.reply.step.prompt) == ("tell", "pr: Go")
    other = lead(place, SHIP)
    assert (other.answer(False), other.reply.step.prompt) == ("tell", "reject: ")


def test_a_question_with_no_options_takes_any_answer_and_fails_on_a_rejection(place):
    book = "steps: [{id: q, ask: Why?}, {id: tell, prompt: '{{ steps.q.output }}'}]"
    agent = lead(place, book)
    assert (agent.answer(value="Because"), agent.reply.step.prompt) == ("tell", "Because")
    other = lead(place, book)
    assert (other.answer(False, "No"), other.reply.outcome) == ("finished", "failure")


def test_an_agent_can_neither_answer_nor_skip_a_question(place):
    agent = lead(place, SHIP)
    assert agent.close("pr") == "waiting"
    with pytest.raises(waypost.Refused):
        agent.app.playbooks.skip_step(agent.id, "They said pr")
    with pytest.raises(waypost.Departure):
        agent.app.runs.finish(agent.id, "success")


RISKY = """
    steps:
      - {id: rate, prompt: Rate., returns: {enum: [low, high]}}
      - {id: merge, prompt: Merge., approval: {when: "steps.rate.output == 'high'"}}
      - {id: last, ask: Done?}
"""


def test_a_gate_behind_a_false_condition_is_shown_to_later_approvers(place):
    agent = lead(place, RISKY)
    agent.close("low"), agent.close()
    pending = agent.app.approvals.pending(agent.id)
    assert pending.step == "last"
    assert 'steps.rate.output is "low"' in " ".join(screen(pending, 200).split())


@pytest.mark.parametrize("move", ["fail", "skip"])
def test_a_gate_applies_if_its_condition_reads_a_failed_or_skipped_step(place, move):
    agent = lead(place, RISKY)
    getattr(agent, move)(), agent.close()
    assert agent.app.approvals.pending(agent.id).step == "merge"


@pytest.mark.parametrize(
    "steps",
    [
        "{id: a, run: exit 1, on_failure: {goto: z, max: 1}}, {id: gate, ask: May I?}",
        "{id: g, on_failure: continue, steps: [{id: a, run: exit 1}, {id: gate, ask: May I?}]}",
        "{id: a, run: exit 1, approval: required, on_failure: continue}",
        "{id: a, finish: success}, {id: gate, ask: May I?}",
    ],
)
def test_nothing_leads_past_an_unanswered_gate(place, steps):
    agent = lead(place, f"steps: [{steps}, {{id: z, prompt: Z}}]")
    assert agent.at == "waiting" or (agent.at, agent.reply.outcome) == ("finished", "failure")


def test_going_back_voids_an_approval(place):
    agent = lead(
        place,
        """
        steps:
          - {id: code, prompt: C, approval: required}
          - {id: test, prompt: T, on_failure: {goto: code, max: 1}}
          - {id: side, prompt: S, needs: [code]}
        """,
    )
    agent.close(), agent.answer()
    worker = agent.app.playbooks.claim(agent.id)
    assert [agent.fail(), agent.close()] == ["code", "waiting"]
    with pytest.raises(waypost.Refused, match="reopened"):
        agent.app.playbooks.next_step(ticket=worker.ticket)


def test_parallel_gates_are_answered_by_instance(place):
    agent = lead(place, "steps: [{id: q, for_each: '[1, 2]', parallel: true, ask: '{{ item }}?'}]")
    with pytest.raises(waypost.InvalidInput, match=r"q\[1\], q\[2\]"):
        agent.answer()
    assert agent.answer(step="q[2]", value="two") == "waiting"
    assert (agent.answer(value="one"), agent.output("q")) == ("finished", ["one", "two"])
