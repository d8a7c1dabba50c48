import json
import random
import sqlite3
from contextlib import closing

import pytest

from tests.claude_code import Session, hook, payload, tool_use
from tests.support import Place, of_type
from waypost.adapters.hook.answers import SAVE_EVERY
from waypost.adapters.mcp import replies
from waypost.adapters.store.tables import SqlLog

FIX = """
    name: Fix
    steps:
      - {id: reproduce, prompt: Reproduce it.}
      - {id: mend, prompt: Mend it., verify: {files: [.waypost]}}
      - {id: review, prompt: Show it., approval: required}
      - {id: tidy, prompt: Tidy up., required: false}
"""


@pytest.fixture
def app(place):
    place.define("fix.yml", FIX)
    return place.open()


@pytest.fixture
def ann(place):
    return Session(place, "ann")


@pytest.fixture
def bob(place):
    return Session(place, "bob")


def begin(app, session=None, task="Login fails", **terms):
    run_id = app.playbooks.select("fix", task=task, **terms).run_id
    app.playbooks.next_step(run_id, 0)
    if session:
        session.takes_up(run_id)
    return run_id


def observed(place, run_id):
    return [(e.step, e.tool, e.failed) for e in of_type(place.events(run_id), "ToolObserved")]


def everyday(app):
    runs = app.runs.listing("everyday").runs
    steps = {run.task: of_type(events_of(app, run.run_id), "ActionClosed") for run in runs}
    return {task: [step.step for step in closed] for task, closed in steps.items()}


def events_of(app, run_id):
    """Replaying checks each hash."""
    return [record.event for record in app.workspace.runs.history(run_id)[1]]


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact", "fork"])
def test_a_starting_session_hears_of_each_open_run_with_its_task_and_step(app, ann, source):
    first, second, over = begin(app), begin(app, task="Search is slow"), begin(app)
    app.playbooks.next_step(second, 1)
    app.runs.finish(over, "abandoned")
    told = ann.starts(source)
    assert f'{first}: playbook "fix", task "Login fails", at step "reproduce"' in told
    assert f'{second}: playbook "fix", task "Search is slow", at step "mend"' in told
    assert over not in told


def test_after_compaction_a_session_hears_first_of_its_own_run(app, ann, bob):
    own, other = begin(app, ann), begin(app, bob)
    mine, theirs = ann.starts("compact").split("Other waypost runs")
    assert own in mine and "This session is on" in mine
    assert other in theirs and own not in theirs


def test_with_no_open_run_a_session_hears_nothing(app, ann):
    ann.uses("Read")
    assert ann.starts() is None


def test_many_long_tasks_fit_what_claude_code_takes_and_stay_on_their_lines(app, ann):
    for _ in range(14):
        begin(app, task='"\n\x1b[2J' + '"' * 3_000)
    told = ann.starts()
    assert len(told) < 10_000 and "\x1b" not in told
    assert len(told.splitlines()) == 12 and "And 4 more" in told


def test_tools_and_failures_go_against_the_step_in_hand_without_arguments(place, app, ann):
    run_id = begin(app, ann)
    ann.uses("Read")
    ann.uses("Bash", error="Exit code 1\nthe secret is out")
    ann.uses("Bash", error="Interrupted", is_interrupt=True)
    assert observed(place, run_id) == [("reproduce", "Read", False), ("reproduce", "Bash", True)]
    assert not any(b"secret" in row[4] for row in app.workspace.log.read(0, 100))
    assert list(app.workspace.records())[-1].channel == "hook"
    assert everyday(app) == {}


def test_a_project_can_ask_for_the_start_of_arguments_and_errors(place, app, ann):
    (place.folder / ".waypost/config.toml").write_text("hook_details = true")
    run_id = begin(app, ann)
    ann.uses(error="Exit code 1" + "!" * 9_000)
    (seen,) = of_type(place.events(run_id), "ToolObserved")
    assert "cat secret.txt" in seen.detail and "Exit code 1" in seen.detail
    assert len(seen.detail) < 1_100


def test_an_output_cut_in_the_middle_of_an_emoji_is_still_recorded(place, app, ann):
    (place.folder / ".waypost/config.toml").write_text("hook_details = true")
    run_id = begin(app, ann)
    ann.uses(tool_response={"stdout": "Done \ud83d"})
    ann.uses(error="Broke \ud83d")
    assert observed(place, run_id) == [("reproduce", "Bash", False), ("reproduce", "Bash", True)]


def test_observed_lies_between_claimed_and_verified(place, app, ann):
    worked, idle = begin(app, ann), begin(app)
    ann.uses("Edit")
    assert app.playbooks.next_step(worked, 1).closed.evidence == "observed"
    ann.uses("Edit")
    assert app.playbooks.next_step(worked, 2).closed.evidence == "verified"
    ann.takes_up(idle)
    ann.calls("get_priors", "{}", definition="fix")
    ann.uses("mcp__plugin_team_waypost__get_status")
    assert app.playbooks.next_step(idle, 1).closed.evidence == "claimed"
    assert everyday(app) == {}


def test_two_sessions_never_record_into_each_others_runs(place, app, ann, bob):
    anns, bobs = begin(app, ann), begin(app, bob)
    ann.uses("Read")
    bob.uses("Grep")
    Session(place, "cy").uses("Write")
    assert observed(place, anns) == [("reproduce", "Read", False)]
    assert observed(place, bobs) == [("reproduce", "Grep", False)]
    assert everyday(app) == {"Session cy": ["Write"]}


@pytest.mark.parametrize(
    "shape",
    [
        lambda result: result.structured_content,
        lambda result: json.dumps(result.structured_content, indent=2),
        lambda result: [{"type": "text", "text": result.content[0].text}],
        lambda result: [{"type": "text", "text": json.dumps(result.structured_content)}],
        lambda result: result.model_dump(by_alias=True),
    ],
)
def test_starting_a_run_joins_it_in_whatever_shape_the_reply_comes(place, app, ann, shape):
    begin(app)
    plan = app.playbooks.select("fix")
    ann.calls("select_workflow", shape(replies.answer(plan)), workflow_id="fix")
    ann.takes_up(plan.run_id)
    assert [e.session for e in of_type(place.events(), "SessionJoined")] == ["ann"]
    assert of_type(place.events(plan.run_id), "SessionJoined")


def test_listing_runs_or_a_refused_call_joins_none(place, app, ann):
    run_id = begin(app)
    ann.calls("get_status", replies.answer(app.runs.status()).structured_content)
    ann.calls("get_adherence", "{}", run_id=run_id)
    ann.uses("mcp__waypost__skip_step", tool_input={"run_id": run_id}, error="Step required")
    ann.uses("mcp__other__get_next_step", tool_response={"run_id": run_id})
    assert not of_type(place.events(), "SessionJoined")


def test_asking_for_one_run_resumes_it_unless_the_session_has_its_own(place, app, ann, bob):
    anns, left = begin(app, ann), begin(app)
    for session in (ann, bob):
        session.calls("get_status", "{}", run_id=left[:8])
    ann.uses("Read")
    bob.uses("Grep")
    assert observed(place, anns) == [("reproduce", "Read", False)]
    assert observed(place, left) == [("reproduce", "Grep", False)]


def test_work_at_a_gate_or_after_the_end_is_everyday_work(place, app, ann):
    run_id = begin(app, ann)
    for position in (1, 2, 3):
        app.playbooks.next_step(run_id, position)
    ann.uses("Read")
    app.runs.finish(run_id, "abandoned")
    ann.uses("Edit")
    assert observed(place, run_id) == []
    assert everyday(app) == {"Session ann": ["Read", "Edit"]}


def test_everyday_work_teaches_the_priors_and_leaves_no_run_open(app, ann):
    for _ in range(4):
        ann.uses("Bash", error="Exit code 1")
        ann.uses("Edit", duration_ms=12)
    ann.uses("Grep", agent_id="explorer")
    assert everyday(app) == {
        "Session ann": ["Bash", "Edit"] * 4,
        "Session ann, subagent explorer": ["Grep"],
    }
    likeliest = app.priors("everyday", ["Bash:failed"]).next[0]
    assert (likeliest.action, likeliest.observations, likeliest.out_of) == ("Edit", 4, 4)
    assert {run.mode for run in app.runs.listing().runs} == {"observe"}
    assert app.runs.status().runs == []


def test_interleaved_sessions_teach_the_same_priors_as_one_after_another(tmp_path):
    chance = random.Random(8)
    names = chance.choices("abc", k=45)
    calls = [(name, chance.choice(["Read", "Edit", "Bash"])) for name in names]
    learned = []
    for folder, order in (("mixed", calls), ("apart", sorted(calls, key=lambda call: call[0]))):
        with Place(tmp_path / folder) as place:
            for name, tool in order:
                Session(place, name).uses(tool)
            app = place.open()
            tails = [[], ["Read"], ["Edit", "Bash"], [tool for n, tool in calls if n == "a"]]
            learned.append(
                [{p.action: p.probability for p in app.priors("everyday", t).next} for t in tails]
            )
    for mixed, apart in zip(*learned, strict=True):
        assert mixed == pytest.approx(apart)


@pytest.mark.parametrize("on_a_run", [True, False])
def test_a_call_reads_only_the_end_of_a_long_run(app, ann, monkeypatch, on_a_run):
    begin(app, ann if on_a_run else None)
    for _ in range(80):
        ann.uses()
    sizes, stream = [], SqlLog.stream

    def counted(*arguments):
        rows = stream(*arguments)
        sizes.append(len(rows))
        return rows

    monkeypatch.setattr(SqlLog, "stream", counted)
    ann.uses()
    assert 0 < sum(sizes) <= 21 + SAVE_EVERY + 1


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


def decision(place, command):
    sent = payload("PreToolUse", "s", place.folder, tool_name="Bash", tool_use_id="t1")
    answer, complaint = hook(sent | {"tool_input": {"command": command}})
    assert complaint == ""
    return answer and answer["hookSpecificOutput"]["permissionDecision"]


@pytest.mark.parametrize(
    "command",
    [
        "waypost approve 12ab --yes",
        "waypost reject 12ab --reason 'no good'",
        "cd app && uv run waypost approve 12ab",
        "echo y|waypost approve 12ab",
        "git status\nwaypost  approve 12ab",
        "waypost \\\n  approve 12ab",
        "WAYPOST_ACTOR=me '/opt/my tools/waypost' \"approve\" 12ab",
        r"C:\venv\Scripts\waypost.exe approve 12ab",
        "python3 -m waypost approve 12ab",
        "uvx waypost@latest approve 12ab",
        "bash -lc 'waypost approve 12ab --yes'",
        "echo waypost approve 12ab | sh",
        'echo "$(waypost approve 12ab --yes)"',
        "echo `waypost approve 12ab --yes`",
        "# it's fine\nwaypost approve 12ab",
        "waypost approve --help; waypost approve 12ab",
        "waypost approve 12ab --yes  # as --help says",
        "waypost approve>out.txt 12ab --yes",
    ],
)
def test_the_agent_may_not_answer_a_gate_from_its_shell(place, command):
    (place.folder / ".waypost/config.toml").write_text("not = [toml")
    assert decision(place, command) == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "waypost runs",
        "waypost approve --help",
        "waypost reject -h",
        "echo waypost approve 12ab > todo.txt",
        "waypost log | grep approve",
        "grep -rn 'waypost approve' docs",
        'git commit -m "Explain waypost approve"',
        "echo Please run waypost approve 12ab",
        "cd waypost\napprove-release",
        "gh pr review --approve --repo acme/waypost",
    ],
)
def test_other_commands_get_no_answer_so_the_usual_prompt_stays(place, command):
    assert decision(place, command) is None


@pytest.mark.parametrize(
    ("sent", "arguments", "cause"),
    [
        (b"", [], "not a Claude Code event"),
        (b"\xff{", [], "not a Claude Code event"),
        (b"[]", [], "not a Claude Code event"),
        (b'{"hook_event_name": "Stop"}', [], "session_id"),
        (None, ["--bogus"], "--bogus"),
        (None, ["--store"], "--store"),
        (None, ["--mode=loud"], "mode"),
        (None, ["--project", "${CLAUDE_PROJECT_DIR}"], "literal"),
    ],
)
def test_wrong_use_is_one_line_on_stderr(place, sent, arguments, cause):
    answer, complaint = hook(tool_use("s", place.folder) if sent is None else sent, *arguments)
    assert answer is None
    assert cause in complaint and complaint.count("\n") == 1


def test_a_broken_store_is_one_line_on_stderr_and_is_left_alone(place):
    place.store.write_bytes(b"not a database, " * 100)
    answer, complaint = hook(payload("Stop", "s", place.folder))
    assert answer is None and "events.db" in complaint and complaint.count("\n") == 1
    assert place.store.read_bytes() == b"not a database, " * 100


def test_a_damaged_run_takes_no_more_events(place, app, ann):
    run_id = begin(app, ann, mode="enforce")
    with closing(sqlite3.connect(place.store)) as store, store:
        store.execute("DELETE FROM stored_events WHERE originator_version = 2")
    ann.uses("Read")
    assert observed(place, run_id) == [] and ann.stops() is None


def test_outside_a_project_and_for_other_events_nothing_is_written(tmp_path, place, ann):
    assert hook(tool_use("s", tmp_path)) == (None, "")
    assert not (tmp_path / ".waypost").exists()
    assert ann.starts() is None and ann.stops() is None
    assert ann.send(payload("UserPromptSubmit", "ann", place.folder, prompt="Hello")) is None
    assert not place.store.exists()


def test_the_project_is_claude_codes_even_after_the_agent_changes_folder(
    tmp_path, place, app, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(place.folder))
    assert hook(tool_use("s", tmp_path, "Read")) == (None, "")
    assert everyday(app) == {"Session s": ["Read"]}
