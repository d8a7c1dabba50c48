"""`--worktree` and `isolate`."""

import shutil
from pathlib import Path

import pytest

from tests.fixtures.servers import until

ITEMS = """
    steps:
      - id: build
        for_each: "['x', 'y', 'z']"
        parallel: true
        isolate: true
        steps:
          - {id: code, prompt: "$ echo {{ item }} > {{ item }}.txt"}
          - {id: test, run: ls *.txt, verify: {files: ["{{ item }}.txt"]}}
      - {id: all, run: ls *.txt}
"""


def test_a_worktree_leaves_the_checkout_alone_and_the_last_line_merges_its_work(driven):
    driven.configure('[worktree]\ncopy = [".env"]\nsetup = "echo made >> setup.log"')
    driven.book("""
        steps:
          - {id: a, prompt: "$ cat .env setup.log a.txt > new.txt; touch notes.log"}
          - {id: b, prompt: Go., verify: {command: test -s new.txt}, approval: required}
    """)
    driven.repo.write({".env": "key\n", "a.txt": "mine\n"})
    head, status = driven.repo.git("rev-parse", "HEAD"), driven.repo.git("status", "--porcelain")
    done = driven.quick("run", "book", "--worktree", "--task", "Add a file", code=1)
    assert "without your changes" in done.stderr
    branch = done.stdout.split()[-1]
    assert "git merge" not in done.stdout
    assert driven.repo.git("show", f"{branch}:new.txt") == "key\nmade\none\ntwo\nthree"
    assert driven.repo.git("log", "-1", "--format=%s", branch) == "Add a file"
    assert "added    new.txt" in driven.quick("approve", "--yes").output
    assert driven.resume()["branch"] == branch and driven.worktrees() == []
    assert (head, status) == (driven.repo.git("rev-parse", "HEAD"), driven.repo.git("status", "-s"))
    attic = driven.folder / ".waypost/runs" / driven.run_id / "ignored" / driven.run_id
    assert [file.name for file in attic.iterdir()] == ["notes.log"]
    driven.repo.git(*driven.quick("run", "--resume", driven.run_id).stdout.split()[-2:])
    assert (driven.folder / "new.txt").exists()


def test_a_failed_run_keeps_its_worktree_for_a_retry(driven):
    driven.book("steps: [{id: a, prompt: write x.txt}, {id: b, run: cat x.txt $OUT/mended}]")
    report = driven.drive("--worktree", code=1)
    assert driven.repo.git("show", f"{report['branch']}:x.txt") == "written"
    (driven.out / "mended").touch()
    driven.quick("retry", driven.run_id)
    assert driven.resume()["success"] and driven.worktrees() == []


def test_a_setup_that_fails_pauses_the_run(driven):
    driven.configure('[worktree]\nsetup = "cat $OUT/mended"')
    driven.book("steps: [{id: a, prompt: write x.txt}]")
    assert "setup failed" in driven.drive("--worktree", code=1)["message"]
    (driven.out / "mended").touch()
    assert driven.resume()["success"] and not (driven.folder / "x.txt").exists()


def test_isolated_items_start_from_the_current_files_and_are_merged_in_order(driven):
    driven.configure('[worktree]\nsetup = "echo $$ > lock"')
    driven.book(ITEMS.replace("$ echo", "$ sleep 0.{{ 5 if item == 'x' else 0 }}; echo"))
    driven.repo.write({"mine.txt": "uncommitted\n"})
    head, index = driven.repo.git("rev-parse", "HEAD"), driven.repo.git("ls-files", "--stage")
    driven.drive()
    outputs = {key: value for key, value in driven.outputs().items() if isinstance(value, str)}
    assert outputs["test[2]"].split() == ["a.txt", "mine.txt", "y.txt"]
    assert outputs["all"].split() == ["a.txt", "mine.txt", "x.txt", "y.txt", "z.txt"]
    assert [e.instance for e in driven.logged("MergeFinished")] == [f"build[{n}]" for n in "123"]
    assert head == driven.repo.git("rev-parse", "HEAD") and driven.worktrees() == []
    assert index == driven.repo.git("ls-files", "--stage")
    assert not (driven.folder / "lock").exists()
    log = driven.quick("log").stdout
    assert "Began to merge the work of 'build[2]'" in log and "command of 'build[2]'" not in log
    assert "Started the command of 'test[2]'" in log


def test_a_conflict_fails_the_later_step_and_keeps_its_work(driven):
    driven.book("""
        steps:
          - id: both
            parallel: true
            isolate: true
            steps:
              - {id: one, prompt: "$ sleep 0.3; sed -i 1s/$/1/ a.txt"}
              - {id: two, prompt: "$ sed -i 1s/$/2/ a.txt; touch b.txt"}
    """)
    report = driven.drive(code=1)
    assert driven.results() == {"both": "failed", "one": "passed", "two": "failed"}
    assert "conflict with others in a.txt" in report["message"]
    (kept,) = map(Path, report["unmerged"])
    assert (kept / "a.txt").read_text().startswith("one2") and (kept / "b.txt").exists()
    assert driven.repo.read("a.txt").startswith("one1\n") and not (driven.folder / "b.txt").exists()
    driven.quick("retry", driven.run_id)
    assert driven.resume()["unmerged"] == [str(kept)]
    assert driven.repo.read("a.txt").startswith("one12\n")


def test_an_isolated_step_is_checked_and_approved_in_its_worktree_which_its_tries_share(driven):
    driven.book("""
        mode: enforce
        steps:
          - id: a
            for_each: "['x', 'y']"
            parallel: true
            isolate: true
            prompt: $ echo try >> {{ item }}.txt
            verify: {command: 'test $(cat [xy].txt | wc -l) -ge 2', keep: true}
            approval: required
    """)
    assert driven.drive("--worktree", code=1)["waiting"] == ["a[1]", "a[2]"]
    for key, shown, other in (("a[2]", "y.txt", "x.txt"), ("a[1]", "x.txt", "y.txt")):
        screen = driven.quick("approve", "--step", key, "--yes").output
        assert f"added    {shown}" in screen and f"added    {other}" not in screen
        report = driven.resume(code=int(key == "a[2]"))
    assert driven.repo.git("show", f"{report['branch']}:y.txt") == "try\ntry"
    assert driven.logged("ApprovalStale") == [] and driven.worktrees() == []


def test_a_failed_item_is_not_merged_and_its_work_is_kept(driven):
    driven.book("""
        steps:
          - id: a
            for_each: "['x', 'y']"
            parallel: true
            isolate: true
            on_failure: continue
            run: 'touch $F.txt; test $F = y'
            env: {F: "{{ item }}"}
    """)
    (kept,) = driven.drive()["unmerged"]
    assert driven.repo.git("status", "-s") == "?? y.txt" and Path(kept, "x.txt").exists()


def test_isolation_nests(driven):
    driven.book("""
        steps:
          - id: outer
            for_each: "['x', 'y']"
            as: side
            parallel: true
            isolate: true
            steps:
              - {id: first, prompt: "write {{ side }}.txt"}
              - id: inner
                for_each: "[1, 2]"
                parallel: true
                isolate: true
                prompt: $ cp {{ side }}.txt {{ side }}{{ item }}.txt
    """)
    driven.drive()
    assert len(list(driven.folder.glob("[xy]*.txt"))) == 6 and driven.worktrees() == []


def test_outside_git_isolated_items_take_turns_and_a_worktree_is_refused(driven):
    driven.book(ITEMS)
    shutil.rmtree(driven.folder / ".git")
    assert "--worktree needs git" in driven.drive("--worktree", code=1)["message"]
    driven.drive()
    assert "one at a time" in driven.said
    assert [key for key, _ in driven.closed()][:4] == ["code[1]", "test[1]", "code[2]", "test[2]"]


@pytest.mark.parametrize("by_claims", [False, True])
def test_over_mcp_isolated_steps_are_handed_out_one_at_a_time(driven, by_claims):
    driven.book(ITEMS)
    playbooks = driven.open(allow_verify=True).playbooks
    run_id = playbooks.select("book").run_id
    reply = playbooks.claim(run_id) if by_claims else playbooks.next_step(run_id)
    for number, name in enumerate("xyz", 1):
        assert (reply.step.instance, reply.ready) == (f"code[{number}]", [])
        assert playbooks.claim(run_id).status == "waiting"
        driven.repo.write({f"{name}.txt": ""})
        reply = playbooks.next_step(ticket=reply.ticket)
        reply = playbooks.claim(run_id) if by_claims else reply
    assert reply.outcome == "success" and driven.worktrees() == []


def test_an_agent_over_mcp_is_told_the_worktree_that_a_driver_made_and_its_work_is_merged(driven):
    driven.configure(way="acp")
    driven.book("steps: [{id: a, for_each: [1, 2], parallel: 2, isolate: true, prompt: error 5}]")
    driven.drive(code=1)
    playbooks = driven.open().playbooks
    reply = playbooks.next_step(driven.run_id)
    for number in (1, 2):
        folder = reply.message.partition('Work in the folder "')[2].partition('"')[0]
        Path(folder, f"{number}.txt").touch()
        reply = playbooks.next_step(ticket=reply.ticket)
    assert reply.outcome == "success" and until(lambda: not driven.worktrees(), 10)
    assert driven.repo.git("status", "-s").splitlines() == ["?? 1.txt", "?? 2.txt"]


def test_attesting_a_worktrees_run_from_the_checkout_names_the_branch_to_commit_on(driven):
    driven.book("steps: [{id: a, prompt: write new.txt}]")
    branch = driven.drive("--worktree")["branch"]
    said = driven.quick("attest", driven.run_id).output
    assert f"git switch {branch}" in said and "new.txt" not in said and "have changed" not in said
    driven.repo.git("switch", "-q", branch)
    driven.repo.commit()
    driven.quick("check-commit", "--playbook", "book")
    assert "warning" not in driven.quick("attest", driven.run_id).output
