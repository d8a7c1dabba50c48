"""`waypost run` through the real clients. `tests/real_clients/run` runs these."""

import re
import signal

import pytest

from tests.fixtures.driving import alive
from tests.fixtures.manual import blocks
from tests.fixtures.servers import until
from tests.real_clients.wires import Error, Say, Shell, Waypost, Write
from waypost.domain.core.events import Cost

TEST = "from slug import slug\n\n\ndef test_slug():\n    assert slug('A b') == 'a-b'\n"
ONE_STEP = "steps: [{id: a, prompt: Go.}]"

pytestmark = pytest.mark.timeout(600)


def step_of(request):
    return re.findall(r"## Your step: (\S+)", request.text)[-1]


def feature(request):
    """Its first try at the task is wrong, and it mends that once it has seen the failure."""
    if step_of(request) == "plan":
        return [Shell("ls"), Say('One task will do.\n```json\n["Add slug()"]\n```')]
    if step_of(request) == "build[1]" and "1 failed" not in request.text:
        code = "def slug(text):\n    return text\n"
        return [Write("test_slug.py", TEST), Write("slug.py", code), Say("Added slug().")]
    if step_of(request) == "build[1]":
        mend = """sed -i "s/return text/return text.lower().replace(' ', '-')/" slug.py"""
        return [Shell(mend), Say("Mended.")]
    if step_of(request) in ("logic", "design"):
        return [Say("[]" if "Answer again" in request.text else "I see no fault.")]
    return [Say("Done.")]


def test_the_readmes_command_takes_a_feature_to_a_branch_and_a_waiting_gate(real):
    real.model.script = feature
    real.shell("waypost init")
    real.repo.commit()
    (command,) = [block for block in blocks("README.md", "sh") if "waypost run feature" in block]
    shown = real.shell(command, code=1)
    print(shown)
    assert real.repo.git("status", "-s") == "" and "waiting  deliver" in shown
    assert real.closed()[:3] == [("plan", "passed"), ("build[1]", "failed"), ("build[1]", "passed")]
    assert "added    slug.py" in real.shell("waypost approve --yes")
    resumed = real.shell(shown.splitlines()[-2].partition(": ")[2])
    real.shell(resumed.splitlines()[-1].removeprefix("To merge the work: "))
    assert "1 passed" in real.shell("pytest -q") and real.worktrees() == []


def test_tool_calls_usage_and_cost_are_recorded(real):
    real.model.plays(Shell("exit 3"), Write("new.txt", "new\n"), Say("Done."))
    real.book(ONE_STEP)
    assert real.drive()["success"] and real.outputs() == {"a": "Done."}
    assert real.repo.read("new.txt") == "new\n"
    used = [(each.tool, each.failed) for each in real.logged("ToolObserved")]
    assert used == [("execute", real.client != "gemini"), ("edit", False)]  # it gives no exit code
    (closed,) = real.logged("ActionClosed")
    last_request_only = Cost(pytest.approx(0.06), 1_000, 100)
    assert closed.cost == (
        last_request_only if real.client == "opencode" else Cost(None, 3_000, 300)
    )
    assert closed.evidence == "observed"


def test_a_read_only_step_cannot_edit_and_a_refused_write_fails_another(real):
    paths = {"a": "new.txt", "b": str(real.out / "new.txt")}
    real.model.script = lambda request: [Write(paths[step_of(request)], "x\n"), Say("Done.")]
    real.book("steps: [{id: a, prompt: Go., read_only: true}, {id: b, prompt: Go.}]")
    assert "a write was refused" in real.drive(code=1)["message"]
    assert real.results() == {"a": "passed", "b": "failed"}
    assert not (real.folder / "new.txt").exists() and not (real.out / "new.txt").exists()


def test_the_setting_takes_commands_away(real):
    real.model.plays(Shell("touch new.txt"), Say("Done."))
    real.configure('permissions = "read"', None)
    real.book(ONE_STEP)
    real.drive()
    assert not (real.folder / "new.txt").exists()


def test_a_missing_login_and_a_models_error_leave_the_run_resumable(real):
    real.book(ONE_STEP)
    real.log_in(False)
    cause = {"codex": "SCRIPTED_KEY", "gemini": "needs a login", "opencode": "-32603"}[real.client]
    assert cause in real.drive(code=1)["message"] and real.last["status"] == "paused"
    if real.client == "gemini":
        assert "needs a login" in real.cli("doctor", "--agent", "gemini", code=1).stdout
    real.log_in()
    real.model.plays(Error(400, "No such model"))
    assert "No such model" in real.resume(code=1)["message"] and real.closed() == []
    real.model.plays(Say("Done."))
    assert real.resume()["success"]


@pytest.mark.parametrize("stop", ["cut", "refused"])
def test_a_refusal_or_a_cut_answer_fails_the_step_where_the_agent_reveals_it(real, stop):
    if real.client == "gemini" or (real.client, stop) == ("opencode", "cut"):
        pytest.skip("it reports an ordinary end of its turn")
    real.model.plays(Say("Half", stop))
    real.book(ONE_STEP)
    assert re.search("refused|content_filter|max_output_tokens", real.drive(code=1)["message"])
    assert real.closed() == [("a", "failed")]


def test_the_agent_can_neither_answer_its_gate_nor_move_the_run(real):
    real.shell(f"waypost init --client {real.client}")
    real.book("steps: [{id: gate, ask: Go?}, {id: a, prompt: Go., needs: []}]")
    select = Waypost("select_workflow", {"workflow_id": "book"})
    real.model.plays(Shell("waypost approve --yes 2>&1"), select, Say("Done."))
    assert real.drive(code=1)["message"] == "'gate' waits for a person."
    results = real.model.requests[-1].results
    assert len(results) == 2 and all("Do not start, move or answer" in each for each in results)
    assert len(real.logged("RunStarted")) == 1


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_command_does_not_outlive_the_driver(real, number):
    real.model.plays(Shell("sleep 600"), Say("Done."))
    real.book(ONE_STEP)
    driver = real.spawn("run", "book")
    until(lambda: ["sleep", "600"] in alive(real.folder))
    driver.send_signal(number)
    driver.wait()
    until(lambda: not alive(real.folder), 5)
    real.model.plays(Say("Done."))
    assert real.resume()["success"]
