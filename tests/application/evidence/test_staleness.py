"""Checks and approvals count only for the files that they were about."""

import shutil

import pytest

import waypost
from tests.fixtures.playbooks import Lead, Walk
from tests.fixtures.project import Place, of_type
from tests.fixtures.servers import in_process
from tests.fixtures.tied import SUITE
from waypost.adapters.bootstrap import App
from waypost.application.audit.service import audit
from waypost.application.caller import Caller
from waypost.domain.code import CodeVersion, Untied
from waypost.domain.core.errors import Refused

GATED_CHECK = f"steps: [{{id: a, prompt: A, verify: {{command: {SUITE}}}, approval: required}}]"
GATE = "steps: [{id: a, prompt: A, approval: required}]"


@pytest.fixture(autouse=True)
def audited_without_git(tied, monkeypatch):
    yield
    monkeypatch.setenv("PATH", "")
    assert audit(tied.place.open().workspace).problems == []


def approve(agent):
    agent.app.approvals.answer(agent.app.approvals.pending(agent.id))


def test_each_fact_names_its_commit_branch_folder_and_tree(tied):
    agent = tied.begin("""
        steps:
          - {id: a, prompt: A, verify: {files: [new.txt]}, approval: required}
          - {id: b, run: 'true'}
        """)
    head, start = tied.git("rev-parse", "HEAD"), tied.tree
    tied.write({"new.txt": "untracked"})
    agent.close(), agent.answer()
    tied_events = [event for event in agent.events if getattr(event, "code", None)]
    assert [type(event).__name__ for event in tied_events] == [
        *("RunStarted", "CheckFinished", "ApprovalRequested", "ApprovalGranted"),
        *("ActionClosed", "ActionClosed", "RunFinished"),
    ]
    first, *rest = (event.code for event in tied_events)
    assert (first.tree, set(rest)) == (start, {CodeVersion(tied.tree, head, "main", tied.folder)})
    assert "new.txt" in tied.names(tied.tree)


def test_a_plain_step_takes_no_tree(tied, monkeypatch):
    agent = tied.begin("steps: [{id: a, prompt: A}, {id: b, prompt: B}, {id: c, prompt: C}]")
    monkeypatch.setattr(agent.app.workspace.work_folders, "trees", None)
    assert (agent.close(), agent.close()) == ("b", "c")


@pytest.mark.parametrize("mode", ["observe", "advise", "enforce"])
def test_code_that_is_broken_after_its_check_sends_the_agent_back(tied, mode):
    agent = tied.begin(GATED_CHECK, mode=mode)
    assert agent.close() == "waiting"
    tied.edit("broken")
    assert agent.answer() == "a"
    assert "exited with 1" in agent.reply.step.feedback


@pytest.mark.parametrize(("mode", "then"), [("advise", "finished"), ("enforce", "waiting")])
def test_an_approval_of_other_files_is_stale(tied, mode, then):
    agent = tied.begin(GATE, mode=mode)
    agent.close(), approve(agent)
    tied.edit("later")
    assert agent.close() == then
    assert "is stale" in in_process(tied.place, "log", agent.id).stdout
    if then == "waiting":
        assert "needs approval again" in agent.reply.message
        assert agent.answer() == "finished"


def test_an_answer_is_about_the_files_that_were_shown(tied):
    agent = tied.begin("steps: [{id: q, ask: Ship?}]", mode="enforce")
    shown = agent.app.approvals.pending(agent.id)
    tied.edit("while they read")
    assert agent.app.approvals.answer(shown).stale
    assert (agent.close(), agent.answer()) == ("waiting", "finished")


def test_a_formatter_settles(tied):
    agent = tied.begin("steps: [{id: a, prompt: A, verify: {command: 'echo tidy > code.txt'}}]")
    assert (agent.close(), agent.reply.closed.evidence) == ("finished", "verified")
    assert [event.again for event in of_type(agent.events, "CheckStarted")] == [False, True]


def test_a_check_that_never_settles_waits_for_a_person_and_verifies_nothing(tied):
    tied.place.define(
        "book.yml", "steps: [{id: a, prompt: A, verify: {command: echo >> code.txt}}]"
    )
    walk = Walk(tied.place.open(allow_verify=True))
    walk.to(0)
    assert walk.to(1, request_id="r").waiting_for == "approval"
    assert tied.read("code.txt") == "good" + "\n" * 4
    assert "have git ignore" in in_process(tied.place, "approve", "--yes").stdout
    reply = walk.to(1)
    assert reply.closed.evidence == "claimed"
    assert "unverified: the files changed during every check" in reply.message


def test_a_kept_check_runs_again_before_a_gate_and_before_the_end_if_the_files_changed(tied):
    agent = tied.begin()
    agent.close(), agent.close()
    tied.edit("good, and tidy")
    assert (agent.close(), tied.suites) == ("waiting", 2)
    tied.edit("good, and tidier")
    assert (agent.answer(), agent.reply.outcome, tied.suites) == ("finished", "success", 3)
    again = tied.begin()
    again.walk(), again.answer()
    assert tied.suites == 4


def test_a_kept_check_that_fails_takes_its_route_before_anyone_is_asked(tied):
    agent = tied.begin()
    agent.close(), agent.close()
    tied.edit("broken")
    assert agent.close() == "fix"
    assert "It had passed, but fails" in agent.reply.step.feedback
    assert not of_type(agent.events, "ApprovalRequested")


@pytest.mark.parametrize(
    "rest",
    [
        "{id: z, prompt: Z}",
        "{id: z, prompt: Z}, {id: q, ask: Ship?}",
        "{id: g, steps: [{id: z, prompt: Z}, {id: out, finish: success}]}, {id: never, prompt: N}",
    ],
)
def test_with_no_route_it_reopens_its_step_wherever_that_is(tied, rest):
    kept = f"{{id: a, prompt: A, verify: {{command: {SUITE}, keep: true}}}}"
    agent = tied.begin(f"steps: [{{id: each, for_each: '[1, 2]', steps: [{kept}]}}, {rest}]")
    agent.close(), agent.close()
    tied.edit("broken")
    assert (agent.close(), tied.suites) == ("a[2]", 3)
    tied.edit("good")
    assert agent.walk() == ["a[2]", "z"]


def test_finish_run_gives_no_success_past_a_kept_check(tied):
    text = f"steps: [{{id: t, run: {SUITE}, keep: true}}, {{id: z, prompt: Z, required: false}}]"
    agent = tied.begin(text)
    tied.edit("good enough")
    assert (agent.app.runs.finish(agent.id, "success").outcome, tied.suites) == ("success", 2)
    agent = tied.begin()
    tied.edit("broken")
    with pytest.raises(waypost.Refused, match="kept check failed"):
        agent.app.runs.finish(agent.id, "success")
    assert agent.run.outcome != "success"


def test_a_kept_command_that_never_settles_fails_the_run_and_says_why(tied):
    agent = tied.begin("steps: [{id: t, run: echo >> code.txt, keep: true}]")
    assert agent.reply.outcome == "failure"
    assert "have git ignore them" in agent.reply.message


def test_a_kept_check_waits_for_a_server_that_may_run_it(tied):
    agent = tied.begin()
    agent.close(), agent.close()
    tied.edit("broken")
    reply = tied.place.open().playbooks.next_step(ticket=agent.reply.ticket)
    assert reply.waiting_for == "permission"
    assert "waiting: permission" in in_process(tied.place, "runs").stdout
    assert agent.app.playbooks.next_step(ticket=reply.ticket).step.id == "fix"
    assert "running" in in_process(tied.place, "runs").stdout


def test_a_check_is_refused_once_the_users_own_worktree_is_gone_but_follows_a_moved_one(tied):
    side, moved = tied.path.with_name("side"), tied.path.with_name("moved")
    tied.git("worktree", "add", "-q", "-b", "side", side)
    with Place(side) as place:
        playbooks = place.open(store=str(tied.place.store)).playbooks
        ticket = playbooks.next_step(ticket=playbooks.select("book", begin=True).ticket).ticket
    tied.git("worktree", "move", side, moved)
    with pytest.raises(Refused, match="side is gone"):
        tied.place.open(allow_verify=True).playbooks.next_step(ticket=ticket)
    with Place(moved) as place:
        playbooks = place.open(store=str(tied.place.store), allow_verify=True).playbooks
        assert playbooks.next_step(ticket=ticket).step.id == "review"
    assert (moved / "suite.log").exists() and not (tied.path / "suite.log").exists()


def test_a_check_runs_in_the_work_folder_wherever_the_call_came_from(tied, tmp_path):
    agent = tied.begin()
    agent.close()
    with Place(tmp_path / "elsewhere") as other:
        app = other.open(store=str(tied.place.store), allow_verify=True)
        assert app.playbooks.next_step(ticket=agent.reply.ticket).step.id == "review"
    assert of_type(agent.events, "CheckFinished")[0].code.folder == tied.folder


def test_a_shared_server_ties_nothing_to_its_own_checkout(tied):
    project = tied.place.open(allow_verify=True).project
    agent = Lead(App(project, Caller("bo", "mcp", is_remote=True)))
    agent.walk()
    assert "cannot see the agent's files" in in_process(tied.place, "approve", "--yes").stdout
    assert agent.close() == "finished"
    assert {type(e.code) for e in agent.events if getattr(e, "code", None)} == {Untied}


def test_with_a_damaged_repository_the_run_goes_on_and_says_that_nothing_is_tied(tied):
    agent = tied.begin()
    shutil.rmtree(tied.path / ".git/objects")
    agent.walk()
    assert "Nothing is tied" in in_process(tied.place, "approve", "--yes").stdout
    assert (agent.close(), agent.reply.outcome) == ("finished", "success")
    assert "Nothing is tied" in in_process(tied.place, "replay", agent.id).stdout


def test_the_screen_shows_what_changed_and_which_checks_still_hold(tied):
    agent = tied.begin()
    tied.write({"a\nCheck: passed.txt": "one\n\x1b[2Jtwo\n"})
    agent.walk()
    shown = in_process(tied.place, "reject", "--yes", "--reason", "No", "--diff").stdout
    assert "1 file since the run began\n         > added    a Check: passed.txt (+2 -0)" in shown
    assert "'test' passed on these very files" in shown
    assert "+one\n+\\x1b[2Jtwo" in shown
    agent.close(), agent.close()
    tied.edit("good again")
    shown = in_process(tied.place, "approve", "--yes").stdout
    assert "1 file since your last answer\n         > modified code.txt" in shown
    assert "'test' passed, but the files have changed since" in shown


@pytest.mark.parametrize("first", ["abandoned", "failure"])
def test_ending_a_run_otherwise_first_is_no_way_round_a_kept_check(tied, first):
    text = f"steps: [{{id: t, run: {SUITE}, keep: true}}, {{id: z, prompt: Z, required: false}}]"
    sound, broken = tied.begin(text), tied.begin()
    sound.app.runs.finish(sound.id, first)
    tied.edit("broken")
    broken.app.runs.finish(broken.id, first)
    assert sound.app.runs.finish(sound.id, "success").outcome == "success"
    tied.edit("good")
    with pytest.raises(waypost.Refused, match="changed since 't' passed"):
        broken.app.runs.finish(broken.id, "success")


def test_a_person_who_finishes_a_run_can_permit_its_kept_checks(tied):
    text = f"steps: [{{id: t, run: {SUITE}, keep: true}}, {{id: z, prompt: Z, required: false}}]"
    finish = ("finish", tied.begin(text).id, "--outcome", "success")
    tied.edit("good enough")
    assert "needs --allow-verify" in in_process(tied.place, *finish).stderr
    assert in_process(tied.place, *finish, "--allow-verify").stdout.endswith(": success\n")


def test_a_kept_check_that_passed_while_git_was_out_of_order_is_run_again(tied):
    agent = tied.begin()
    agent.close()
    (tied.path / ".git/objects").rename(tied.path / ".git/aside")
    assert agent.close() == "review"
    (tied.path / ".git/aside").rename(tied.path / ".git/objects")
    tied.edit("broken")
    assert agent.close() == "fix"


def test_a_gate_in_another_branch_is_told_that_a_kept_check_has_failed(tied):
    agent = tied.begin(
        f"""
        steps:
          - {{id: fix, prompt: Fix it.}}
          - {{id: test, run: {SUITE}, keep: true, on_failure: {{goto: fix}}}}
          - {{id: docs, needs: [], prompt: Write them., approval: required}}
        """
    )
    assert agent.close() == "docs"
    agent.app.playbooks.claim(agent.id, wait_s=0.01)
    tied.edit("broken")
    assert agent.close() == "waiting"
    shown = in_process(tied.place, "approve", "--yes").stdout
    assert "Caution: 'test' failed earlier, and has yet to be done again" in shown


@pytest.mark.parametrize("does", [f"run: {SUITE}", f"prompt: T, verify: {{command: {SUITE}}}"])
def test_the_screen_at_a_cap_shows_the_check_that_failed(tied, does):
    tied.edit("broken")
    route = "on_failure: {goto: a, max: 1}"
    agent = tied.begin(f"steps: [{{id: a, prompt: A}}, {{id: t, {does}, {route}}}]")
    agent.walk()
    shown = in_process(tied.place, "approve", "--yes").stdout
    assert shown.count("Check:") == shown.count("Check:   't' failed on these very files") == 1
