"""A run outlives its driver: kills, a second driver, MCP, and another machine."""

import json
import shutil
import signal
from datetime import datetime, timedelta

import pytest

from tests.fixtures.driving import Driven, alive
from tests.fixtures.git import Repo
from tests.fixtures.servers import until
from waypost.domain.core.errors import Refused

HANGS_ONCE = "echo b >> $OUT/log; test -e $OUT/again || { setsid sleep 600 & : >$OUT/again; wait; }"
GATED = """
    steps:
      - {id: a, prompt: write new.txt, approval: required}
      - {id: b, run: 'cat new.txt; pwd; touch $WAYPOST_RUN_DIR/here'}
"""


class Later:
    @staticmethod
    def now(zone):
        return datetime.now(zone) + timedelta(hours=2)


def hanging(driven, does, **keys):
    steps = [{"id": "a", "prompt": "$ echo a >> $OUT/log"}, {"id": "b", **does, **keys}]
    driven.book({"steps": steps})
    driver = driven.spawn("run", "book", "--json")
    until((driven.out / "again").exists)
    return driver


@pytest.mark.parametrize(
    ("number", "way", "does"),
    [
        (signal.SIGKILL, "command", {"prompt": f"$ {HANGS_ONCE}"}),
        (signal.SIGKILL, "command", {"run": HANGS_ONCE}),
        (signal.SIGINT, "acp", {"prompt": f"$ {HANGS_ONCE}"}),
        (signal.SIGTERM, "command", {"run": HANGS_ONCE}),
    ],
)
def test_a_resume_goes_on_after_a_signal_however_late(driven, number, way, does):
    driven.configure(way=way)
    driver = hanging(driven, does, timeout="1h")
    driver.send_signal(number)
    printed, _ = driver.communicate()
    assert number == signal.SIGKILL or json.loads(printed)["status"] == "interrupted"
    until(lambda: not alive(driven.folder), 5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("waypost.adapters.project.datetime", Later)
        assert driven.resume()["success"]
    assert driven.traces() == ["a", "b", "b"]
    assert driven.closed() == [("a", "passed"), ("b", "passed")]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize(("key", "mark"), [("prompt", "$ "), ("run", "")])
def test_a_read_only_step_that_wrote_before_a_signal_still_fails(driven, number, key, mark):
    driver = hanging(driven, {key: f"{mark}touch new.txt; {HANGS_ONCE}"}, read_only=True)
    driver.send_signal(number)
    driver.communicate()
    until(lambda: not alive(driven.folder), 5)
    message = driven.resume(code=1)["message"]
    assert "read_only, but files changed" in message and "new.txt" in message
    assert driven.traces() == ["a", "b"]
    driven.quick("retry", driven.run_id)
    assert driven.resume()["success"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_read_only_step_that_wrote_nothing_resumes(driven, number):
    driver = hanging(driven, {"prompt": f"$ {HANGS_ONCE}"}, read_only=True)
    driver.send_signal(number)
    driver.communicate()
    if number == signal.SIGTERM:  # the driver had time to judge, so a later edit is not the step's
        driven.repo.write({"mine.txt": "A person wrote this."})
    assert driven.resume()["success"]


@pytest.mark.parametrize("does", ["prompt: B, verify: {command: cat new.txt}", "run: cat new.txt"])
def test_nothing_runs_in_the_checkout_in_place_of_a_worktree_that_was_removed(driven, does):
    driven.book(
        f"steps: [{{id: a, prompt: write new.txt}}, {{id: q, ask: Go?}}, {{id: b, {does}}}]"
    )
    report = driven.drive("--worktree", code=1)
    driven.repo.git("worktree", "remove", "--force", report["folder"])
    shown = driven.quick("approve", "--yes").stdout
    assert "cannot be seen from here" in " ".join(shown.replace(">", "").split())
    playbooks = driven.open(allow_verify=True).playbooks

    def go_on():
        reply = playbooks.next_step(driven.run_id, 2)
        return playbooks.next_step(ticket=reply.ticket) if reply.status == "step" else reply

    with pytest.raises(Refused, match=f"is gone.*its branch {report['branch']}"):
        go_on()
    assert driven.logged("CommandStarted", "CheckStarted") == []
    driven.repo.git("switch", "-q", report["branch"])
    assert go_on().outcome == "success"


def test_an_agent_is_not_sent_to_the_checkout_when_its_worktree_vanishes(driven):
    driven.book("steps: [{id: a, prompt: $ rm -rf $PWD}, {id: b, prompt: write new.txt}]")
    report = driven.drive("--worktree", code=1)
    assert report["status"] == "paused" and "is gone" in report["message"]
    assert not (driven.folder / "new.txt").exists()


def test_an_agent_over_mcp_finishes_what_a_killed_driver_held(driven):
    driver = hanging(driven, {"prompt": f"$ {HANGS_ONCE}"}, returns={"type": "integer"})
    playbooks = driven.open().playbooks
    assert playbooks.next_step(driven.run_id).waiting_for == "workers"
    driver.kill()
    driver.wait()
    reply = playbooks.next_step(driven.run_id)
    assert reply.step.id == "b"
    assert playbooks.next_step(ticket=reply.ticket, output=1).outcome == "success"


@pytest.mark.parametrize("more", ["", ", timeout: 1h"])
def test_the_driver_finishes_a_run_that_began_over_mcp(driven, more):
    driven.book(f"steps: [{{id: a, prompt: Go.}}, {{id: b, prompt: '$ echo \"$PROMPT\"'{more}}}]")
    playbooks = driven.open().playbooks
    held = playbooks.next_step(ticket=playbooks.select("book", begin=True).ticket, note="By hand.")
    assert driven.resume()["success"] and "> By hand." in driven.outputs()["b"]
    with pytest.raises(Refused, match="took the run over"):
        playbooks.next_step(ticket=held.ticket)


def test_two_drivers_share_a_run_and_never_take_the_same_step(driven):
    both = "echo $PPID > $OUT/by.$PPID; until test $(ls $OUT/by.* | wc -l) = 2; do sleep 0.02; done"
    driven.book(f"""
        steps:
          - {{id: go, ask: Go?}}
          - id: each
            for_each: "[1, 2, 3, 4, 5, 6]"
            parallel: true
            isolate: true
            steps:
              - {{id: meet, run: '{both}'}}
              - {{id: a, prompt: "$ echo $WAYPOST_STEP | tee -a $OUT/log > {{{{ item }}}}.txt"}}
    """)
    driven.drive(code=1)
    flags = ("run", "--resume", driven.run_id, "--wait", "--jobs", "1")
    drivers = [driven.spawn(*flags), driven.spawn(*flags)]
    until(lambda: len(driven.logged("DriverJoined")) == 3)
    driven.quick("approve", "--yes")
    for driver in drivers:
        printed = "".join(driver.communicate())
        assert driver.returncode == 0, printed
    assert sorted(driven.traces()) == [f"a[{n}]" for n in range(1, 7)]
    assert len(driven.closed()) == 13 and driven.worktrees() == []
    assert len(list(driven.folder.glob("[1-6].txt"))) == 6


def test_a_driver_renews_its_claim_while_its_agent_works(driven):
    driven.configure("limits.lease_seconds = 2")
    hanging(driven, {"prompt": f"$ {HANGS_ONCE}"})
    reply = driven.open().playbooks.claim(driven.run_id, wait_s=2.5)
    assert reply.status == "waiting" and driven.logged("LeaseRenewed")


@pytest.fixture
def cloned(driven, postgres, monkeypatch):
    """Gives another machine's checkout of a branch. Both machines use one PostgreSQL store."""
    monkeypatch.setenv("WAYPOST_STORE", postgres.fresh())
    driven.book(GATED)

    def clone(name, branch="main", source=driven.repo):
        folder = driven.folder.parent / name
        source.git("clone", "-q", "-b", branch, ".", folder)
        return driven.enter_context(Driven(folder, driven.out))

    return clone


@pytest.mark.parametrize("flags", [[], ["--worktree"]])
def test_a_run_resumes_in_a_clone_that_has_its_tree_and_in_no_other(driven, cloned, flags):
    report, behind = driven.drive(*flags, code=1), cloned("behind")
    driven.quick("approve", "--yes")
    before = driven.events()
    for _ in range(2):
        refusal = behind.resume(code=1)
        assert refusal["error"] == "Other checkout" and "does not have" in refusal["message"]
    assert driven.events() == before
    if not flags:
        driven.repo.commit()
    other = cloned("other", report["branch"] or "main")
    assert other.resume()["success"] and other.outputs()["b"] == f"written\n{other.folder}"
    assert (other.folder / ".waypost/runs" / report["run_id"] / "here").exists()
    assert other.logged("ApprovalStale") == []


def test_machines_with_the_same_path_are_told_apart(driven, cloned):
    driven.drive(code=1)
    driven.repo.git("checkout", "-q", "-b", "work")
    driven.repo.commit()
    first = Repo(driven.folder.rename(driven.folder.with_name("first")))
    assert cloned("project", "main", first).resume(code=1)["error"] == "Other checkout"
    shutil.rmtree(driven.folder)
    second = cloned("project", "work", first)
    second.quick("approve", "--yes")
    assert second.resume()["success"]


def test_a_run_does_not_move_while_its_files_are_unknown_or_in_use(driven, cloned):
    driver = hanging(driven, {"prompt": f"$ {HANGS_ONCE}"})
    other = cloned("other")
    assert "Another driver is at work on 'b'" in other.resume(code=1)["message"]
    driver.kill()
    driver.wait()
    assert "not recorded after 'a'" in other.resume(code=1)["message"]
