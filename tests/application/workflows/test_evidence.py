import sys

import pytest

import waypost
from tests.fixtures.playbooks import Walk, define, step
from tests.fixtures.project import of_type


def python(code):
    return f'"{sys.executable}" -c "{code}"'


def start(place, verify, **settings):
    define(place, step("build", verify=verify), "ship")
    walk = Walk(place.open(**settings))
    walk.to(0)
    return walk


def test_a_missing_file_keeps_the_step_open_and_needs_no_flag(place):
    walk = start(place, {"files": ["out.txt"]})
    reply = walk.to(1)
    assert (reply.step.id, reply.closed.result) == ("build", "failed")
    assert "out.txt" in reply.step.feedback
    (place.folder / "out.txt").touch()
    assert walk.to(1).closed.evidence == "verified"


def test_without_the_flag_a_command_does_not_run_and_the_reply_says_so(place):
    reply = start(place, python("open('ran', 'w')")).to(1)
    assert (reply.step.id, reply.closed.evidence) == ("ship", "claimed")
    assert "unverified" in reply.message
    assert not (place.folder / "ran").exists()


def test_a_failing_command_returns_the_end_of_its_output(place):
    walk = start(
        place, python("print('x' * 99999); print('the' + 'end'); exit(3)"), allow_verify=True
    )
    feedback = walk.to(1).step.feedback
    assert "exited with 3" in feedback
    assert feedback.endswith("theend")
    assert len(feedback) < 4_000


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("import time; time.sleep(99)", {"verify_seconds": 1}),
        ("while True: print('x' * 999)", {"verify_output_bytes": 9999}),
    ],
)
def test_a_command_past_a_limit_is_stopped(place, code, limit):
    walk = start(place, python(code), allow_verify=True, limits=limit)
    assert next(iter(limit)) in walk.to(1).step.feedback


def test_a_slow_check_answers_waiting_blocks_nothing_and_runs_once(place):
    (place.folder / "slow.py").write_text(
        "import os, time\nopen('runs', 'a').write('x')\n"
        "while not os.path.exists('go'): time.sleep(.01)"
    )
    walk = start(place, python("import slow"), allow_verify=True)
    scheduler = walk.app.project.scheduler
    scheduler._patience = 0.01
    assert [walk.to(1, request_id="r").waiting_for for _ in range(2)] == ["verification"] * 2
    assert Walk(walk.app).to(0).step.id == "build"
    (place.folder / "go").touch()
    scheduler._patience = 60
    done = walk.to(1, request_id="r")
    assert (done.closed.evidence, walk.to(1, request_id="r")) == ("verified", done)
    assert (place.folder / "runs").read_text() == "x"


def test_a_check_cut_short_by_a_restart_is_run_again(place):
    walk = start(
        place,
        python("import os, time; time.sleep(0 if os.path.exists('go') else 99)"),
        allow_verify=True,
    )
    walk.app.project.scheduler._patience = 0.5
    assert walk.to(1).status == "waiting"
    walk.app.close()
    (place.folder / "go").touch()
    assert place.open(allow_verify=True).playbooks.next_step(walk.id, 1).step.id == "ship"
    assert [check.result for check in of_type(place.events(), "CheckFinished")] == ["passed"]


def test_while_the_project_is_gone_a_check_is_refused_and_nothing_is_recorded(place, tmp_path):
    (place.folder / "built").touch()
    walk = start(place, {"files": ["built"]}, store=str(tmp_path / "apart.db"))
    before = walk.state.version
    moved = place.folder.rename(tmp_path / "moved")
    with pytest.raises(waypost.Refused, match="is gone"):
        walk.to(1)
    assert walk.state.version == before
    moved.rename(place.folder)
    assert walk.to(1).closed.result == "passed"


def test_a_project_that_moves_during_a_check_fails_no_step(place, tmp_path):
    move = python("import os; os.rename(os.getcwd(), '../moved'); exit(1)")
    walk = start(place, move, allow_verify=True, store=str(tmp_path / "apart.db"))
    with pytest.raises(waypost.Refused, match="is gone"):
        walk.to(1)
    assert not of_type([r.event for r in walk.app.workspace.records()], "CheckFinished")
