import pytest

from tests.fixtures.hooks import begin


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact", "fork"])
def test_a_starting_session_hears_of_each_open_run_with_its_task_and_step(hook_app, ann, source):
    first, second, over = begin(hook_app), begin(hook_app, task="Search is slow"), begin(hook_app)
    hook_app.playbooks.next_step(second, 1)
    hook_app.runs.finish(over, "abandoned")
    told = ann.starts(source)
    assert f'{first}: playbook "fix", task "Login fails", at step "reproduce"' in told
    assert f'{second}: playbook "fix", task "Search is slow", at step "mend"' in told
    assert over not in told


def test_after_compaction_a_session_hears_first_of_its_own_run(hook_app, ann, bob):
    own, other = begin(hook_app, ann), begin(hook_app, bob)
    mine, theirs = ann.starts("compact").split("Other waypost runs")
    assert own in mine and "This session is on" in mine
    assert other in theirs and own not in theirs


def test_with_no_open_run_a_session_hears_nothing(hook_app, ann):
    ann.uses("Read")
    assert ann.starts() is None


def test_many_long_tasks_fit_what_claude_code_takes_and_stay_on_their_lines(hook_app, ann):
    for _ in range(14):
        begin(hook_app, task='"\n\x1b[2J' + '"' * 3_000)
    told = ann.starts()
    assert len(told) < 10_000 and "\x1b" not in told
    assert len(told.splitlines()) == 12 and "And 4 more" in told
