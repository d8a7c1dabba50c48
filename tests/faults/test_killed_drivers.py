"""Drivers killed at random moments. WAYPOST_TEST_FULL=1 makes it 100 kills."""

import random
import subprocess
from collections import Counter
from contextlib import suppress

import pytest

from tests.fixtures.driving import alive
from tests.fixtures.servers import FULL, until
from waypost.application.audit.service import audit

KILLS = 100 if FULL else 4
BOOK = """
    steps:
      - {id: plan, prompt: "$ TRACE; echo '[1, 2, 3]'", returns: {type: array}, read_only: true}
      - id: build
        for_each: steps.plan.output
        parallel: true
        isolate: true
        steps:
          - id: code
            prompt: $ TRACE; echo {{ item }} > {{ item }}.txt; sed -i {{ item }}0s/.*/x/ rows
            verify: {command: TRACE, files: ["{{ item }}.txt"]}
          - {id: test, run: TRACE}
      - {id: all, run: "TRACE; cat [123].txt | tee all.txt", keep: true}
      - {id: last, prompt: "$ TRACE; touch last.txt", timeout: 1h}
""".replace("TRACE", "sh $OUT/trace.sh")
TRACE = (
    "echo $WAYPOST_RUN_ID:$WAYPOST_STEP >> $OUT/log; setsid sleep 600 >/dev/null 2>&1 & sleep 0.05"
)
STEPS = ["plan", *(f"{s}[{n}]" for s in ("code", "test") for n in "123"), "all", "last"]


@pytest.mark.timeout(1_800)
def test_after_kills_each_step_is_recorded_once_and_nothing_is_left_behind(driven):
    (driven.out / "trace.sh").write_text(TRACE)
    driven.configure('[worktree]\nsetup = "sleep 0.05"')
    driven.repo.write({"rows": "".join(f"{n}\n" for n in range(40))})
    driven.book(BOOK)
    chance, app, kills, runs = random.Random(17), driven.open(), Counter(), 0
    while kills.total() < KILLS:
        runs += 1
        run_id = finish_through_kills(driven, app, chance, kills, in_worktree=runs % 2)
        events = driven.events(run_id)
        closed = [(e.instance, e.result) for e in events if type(e).__name__ == "ActionClosed"]
        assert sorted(closed) == sorted((step, "passed") for step in STEPS)
        if runs % 2:
            assert driven.repo.git("status", "-s") == ""
            driven.repo.git("restore", "--source", f"waypost/book-{run_id[:8]}", ".")
        assert (driven.repo.read("all.txt"), driven.repo.read("rows").count("x")) == (
            "1\n2\n3\n",
            3,
        )
        assert (
            driven.worktrees() == [] and list(driven.folder.glob(".waypost/worktrees/[!.]*")) == []
        )
        driven.repo.git("checkout", "-q", ".")
        driven.repo.git("clean", "-fq")
    assert audit(app.workspace).problems == []
    print(f"{kills.total()} kills in {runs} runs, after these events: {dict(kills)}")


def finish_through_kills(driven, app, chance, kills, in_worktree):
    """Each driver is killed some time after it has recorded a random number of events."""
    known, run_id, done = {run.run_id for run in app.runs.listing().runs}, None, {}
    while True:
        flags = ["--resume", run_id] if run_id else ["book", *["--worktree"] * in_worktree]
        driver = driven.spawn("run", *flags)
        wait_for_events(app, driver, chance.randint(1, 25))
        with suppress(subprocess.TimeoutExpired):
            driver.wait(chance.uniform(0, 0.15) if kills.total() < KILLS else 120)
        driver.kill()
        printed = driver.communicate()
        until(lambda: not alive(driven.folder), 5)
        assert driver.returncode <= 0, printed
        (run_id,) = {run.run_id for run in app.runs.listing().runs} - known
        traces = Counter(driven.traces())
        assert all(traces[f"{run_id}:{key}"] == count for key, count in done.items()), "done again"
        events = driven.events(run_id)
        ended = [e.instance for e in events if type(e).__name__ == "ActionClosed"]
        done = {key: traces[f"{run_id}:{key}"] for key in ended if key != "all"}  # which is kept
        if driver.returncode == 0:
            return run_id
        kills[type(events[-1]).__name__] += 1


def wait_for_events(app, driver, count):
    def position():
        return app.workspace.log.max_notification_id() or 0

    target = position() + count
    until(lambda: position() >= target or driver.poll() is not None)
