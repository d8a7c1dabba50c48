"""Tickets, and several workers on one run."""

import pytest

import waypost
from tests.fixtures.playbooks import Lead, define, lead, pass_time
from tests.fixtures.project import of_type

FAN = "steps: [{id: job, for_each: '[1, 2, 3]', parallel: 2, prompt: Do.}, {id: end, prompt: E}]"


def test_a_playbook_of_n_prompts_takes_n_plus_one_calls(place):
    define(place, "a", "b", "c")
    agent = Lead(place.open())
    assert (agent.walk(), agent.at) == (["a", "b", "c"], "finished")


def test_a_repeated_ticket_changes_nothing_on_any_server_at_any_time(place):
    define(place, "a", "b", "c")
    agent = Lead(place.open())
    first = agent.reply.ticket
    agent.close()
    again = place.open().playbooks.next_step(ticket=first, result="failed")
    assert (again.step.id, again.ticket) == ("b", agent.reply.ticket)
    agent.close()
    before = agent.events
    late = place.open().playbooks.next_step(ticket=first)
    assert late.step.id == "c"
    assert "used before" in late.message
    assert agent.events == before


def test_a_miscopied_ticket_is_refused(place):
    define(place, "a", "b")
    agent = Lead(place.open())
    with pytest.raises(waypost.InvalidInput, match="not a ticket"):
        agent.app.playbooks.next_step(ticket=agent.reply.ticket.replace(".s1.", ".s2."))


def test_positions_work_on_a_graph(place):
    place.define("book.yml", FAN)
    app, handed = place.open(), []
    reply = app.playbooks.next_step(workflow_id="book", current_step=0)
    while reply.status == "step":
        handed.append(reply.step.instance)
        position = reply.next_step
        reply = app.playbooks.next_step(reply.run_id, position)
        assert app.playbooks.next_step(reply.run_id, position).step == reply.step
    assert handed == ["job[1]", "job[2]", "job[3]", "end"]


def test_workers_take_what_is_ready_and_leave_after_one_step(place):
    place.define("book.yml", FAN)
    one, two = place.open().playbooks, place.open().playbooks
    run_id = one.select("book").run_id
    first, second = one.claim(run_id, worker="one"), two.claim(workflow_id="book")
    assert (first.step.instance, second.step.instance) == ("job[1]", "job[2]")
    idle = two.claim()
    assert (idle.status, idle.waiting_for) == ("waiting", "workers")
    assert place.open().runs.status(run_id).runs[0].active_steps == ["job[1]", "job[2]"]
    closed = two.next_step(ticket=first.ticket)
    assert (closed.status, closed.step, closed.ready) == ("closed", None, ["job[3]"])
    assert two.next_step(ticket=idle.ticket).step.instance == "job[3]"
    assert one.next_step(ticket=idle.ticket).step.instance == "job[3]"


def test_an_old_ticket_works_until_another_worker_takes_the_step(place):
    place.define("book.yml", "steps: [{id: a, prompt: A}, {id: b, prompt: B}]")
    app = place.open()
    run_id = app.playbooks.select("book").run_id
    slow = app.playbooks.claim(run_id)
    pass_time(app, 1801)
    assert app.playbooks.next_step(ticket=slow.ticket).status == "closed"
    slow = app.playbooks.claim(run_id)
    pass_time(app, 1801)
    fast = app.playbooks.claim(run_id)
    with pytest.raises(waypost.Refused, match="lease ran out"):
        app.playbooks.next_step(ticket=slow.ticket, note="slow")
    app.playbooks.next_step(ticket=fast.ticket, note="fast")
    assert [e.note for e in of_type(place.events(), "ActionClosed")] == ["", "fast"]


def test_any_call_of_the_holder_renews_its_lease(place):
    place.define("book.yml", "steps: [{id: a, prompt: A}]")
    app = place.open()
    run_id = app.playbooks.select("book").run_id
    app.playbooks.claim(run_id)
    pass_time(app, 1000)
    app.runs.status(run_id)
    pass_time(app, 1000)
    assert app.playbooks.claim(run_id).status == "waiting"


def test_a_worker_waits_for_its_own_gate(place):
    place.define("book.yml", "steps: [{id: a, prompt: A, approval: required}, {id: b, prompt: B}]")
    app = place.open()
    run_id = app.playbooks.select("book").run_id
    held = app.playbooks.next_step(ticket=app.playbooks.claim(run_id).ticket)
    assert (held.status, held.waiting_for) == ("waiting", "approval")
    app.approvals.answer(app.approvals.pending(run_id))
    assert app.playbooks.next_step(ticket=held.ticket).status == "closed"
    assert app.playbooks.claim(run_id).step.id == "b"


def test_a_call_can_wait_for_a_timer(place):
    agent = lead(place, "steps: [{id: rest, wait: 0.2s}, {id: b, prompt: B}]")
    assert agent.close(wait_s=30) == "b"
    with pytest.raises(waypost.InvalidInput, match="50"):
        agent.close(wait_s=51)


def test_a_steps_cost_is_recorded_with_it(place):
    define(place, "a")
    agent = Lead(place.open())
    agent.close(cost_usd=0.5, input_tokens=10, output_tokens=2)
    [closed] = of_type(agent.events, "ActionClosed")
    assert (closed.cost.usd, closed.cost.input_tokens, closed.cost.output_tokens) == (0.5, 10, 2)
