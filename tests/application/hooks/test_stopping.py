from tests.fixtures.hooks import begin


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
