from tests.hook.rig import begin


def test_enforce_holds_a_stop_once_and_only_for_the_session_on_the_run(app, ann, bob):
    run_id = begin(app, ann, mode="enforce")
    app.playbooks.next_step(run_id, 1)
    held = ann.stops()
    assert held["decision"] == "block"
    assert run_id in held["reason"] and 'remain: "mend", "review".' in held["reason"]
    assert ann.stops(again=True) is None
    assert bob.stops() is None


def test_a_stop_goes_through_under_advise(app, ann):
    begin(app, ann)
    assert ann.stops() is None


def test_a_stop_goes_through_at_a_gate_and_when_only_optional_steps_remain(app, ann):
    run_id = begin(app, ann, mode="enforce")
    for position in (1, 2, 3):
        app.playbooks.next_step(run_id, position)
    assert ann.stops() is None
    app.approvals.answer(app.approvals.pending(run_id), True, "", "api")
    assert ann.stops()["decision"] == "block"
    assert app.playbooks.next_step(run_id, 3).step.id == "tidy"
    assert ann.stops() is None
