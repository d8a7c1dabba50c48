"""`waypost run PLAYBOOK`: steps, answers, failures and gates."""

import pytest

from waypost.domain.core.events import Cost


def test_a_playbook_of_commands_needs_no_agent_and_no_other_permission(driven):
    driven.configure(way=None)
    driven.book("""
        inputs: {count: {type: integer}, name: {type: string}}
        steps:
          - id: twice
            run: echo $((2 * N))
            env: {N: "{{ inputs.count }}"}
            returns: {type: integer}
          - {id: greet, run: 'echo "$NAME"', env: {NAME: "{{ inputs.name }}"}}
          - {id: never, run: 'false', when: steps.twice.output < 42}
    """)
    report = driven.drive("--input", "count=21", "--input", "name=$(id)=1")
    assert (report["success"], report["status"], report["outcome"]) == (True, "finished", "success")
    assert driven.outputs() == {"twice": 42, "greet": "$(id)=1", "never": None}
    assert driven.results()["never"] == "skipped"


def test_a_plain_list_of_prompts_ends_as_a_success_with_its_notes(driven):
    driven.book("steps: [{id: a, prompt: say first}, {id: b, prompt: '$ echo \"$PROMPT\"'}]")
    assert driven.drive("--task", "/help me")["outcome"] == "success"
    told = driven.outputs()["b"]
    assert not told.startswith("/") and "/help me" in told and "a:\n> first" in told


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "inputs.n is missing"),
        (["--input", "n=x"], "inputs.n"),
        (["--input", "n=1", "--agent", "nobody"], "no agent 'nobody'"),
        (["--input", "n=1", "--agent", "codex"], "needs the program codex"),
    ],
)
def test_what_is_missing_is_refused_before_a_run_exists(driven, flags, complaint):
    driven.book("{inputs: {n: {type: integer}}, steps: [{id: a, prompt: Go.}]}")
    assert complaint in driven.drive(*flags, code=1)["message"]
    assert driven.events() == []


@pytest.mark.parametrize(
    "flags", ["--input n", "--jobs 0", "--max-cost nan", "--max-cost -1", "--model opus"]
)
def test_a_wrong_flag_is_wrong_use(driven, flags):
    driven.book("steps: [{id: a, prompt: Go.}]")
    driven.quick("run", "book", *flags.split(), code=2)


def test_an_unknown_name_lists_the_playbooks(driven):
    driven.book("steps: [{id: a, prompt: Go.}]")
    assert "Known: book" in driven.run("boook", "--task", "x", code=1)["message"]


@pytest.mark.parametrize(
    ("says", "output"),
    [
        (["[1]"], [1]),
        ([r"First:\n```json\n[0]\n```\nOr rather:\n```\n[2]\n```\nDone."], [2]),
        (["Three.", '["x"]', "[3]"], [3]),
        (["Three.", '["x"]', '["y"]', "[4]"], None),
    ],
)
def test_an_output_is_json_whole_or_last_fenced_and_is_asked_for_twice_more(driven, says, output):
    driven.configure(way="acp")
    step = {"id": "a", "prompt": "\n".join(f"say {each}" for each in says)}
    driven.book({"steps": [step | {"returns": {"type": "array", "items": {"type": "integer"}}}]})
    report = driven.drive(code=int(output is None))
    assert driven.outputs() == {"a": output}
    assert output or "3 answers" in report["message"]


@pytest.mark.parametrize(
    ("way", "prompt", "cause"),
    [
        ("command", "exit 7", "exited with 7"),
        ("command", "say \\n", "empty"),
        ("command", "say No tests.\\n**Result: failed**", "No tests."),
        ("acp", "stop refusal", "refused"),
        ("acp", "write ../x\nsay All done.", "a write was refused"),
    ],
)
def test_a_turn_that_merely_ended_fails_the_step_and_stops_the_run(driven, way, prompt, cause):
    driven.configure(way=way)
    driven.book({"steps": [{"id": "a", "prompt": prompt}, {"id": "b", "prompt": "Go."}]})
    report = driven.drive(code=1)
    assert (report["outcome"], driven.results()) == ("failure", {"a": "failed"})
    assert cause in report["message"]


def test_a_failure_that_its_author_allows_is_still_a_success_and_a_retry_keeps_the_rest(driven):
    driven.book("""
        steps:
          - {id: a, prompt: exit 1, on_failure: continue}
          - {id: b, prompt: $ echo b >> $OUT/log}
          - {id: c, run: test -e $OUT/mended}
    """)
    driven.drive(code=1)
    (driven.out / "mended").touch()
    assert "waypost run --resume" in driven.quick("retry", driven.run_id).output
    assert driven.resume()["outcome"] == "success" and driven.traces() == ["b"]


def test_tool_calls_are_observed_evidence_and_the_transcript_stays_out_of_the_log(driven):
    driven.configure(way="acp")
    driven.book('steps: [{id: a, prompt: "$ echo SEC$((1))RET\\nsay Done.\\ncost 0.5"}]')
    report = driven.drive()
    ((closed,), (used,)) = driven.logged("ActionClosed"), driven.logged("ToolObserved")
    assert (closed.evidence, closed.cost, used.tool) == ("observed", Cost(0.5, 100, 5), "execute")
    assert (used.detail, report["cost_usd"]) == ("", 0.5)
    (transcript,) = (driven.folder / ".waypost/runs" / report["run_id"]).glob("transcripts/*")
    assert "Let me see." in transcript.read_text() and "Let me see" not in repr(driven.events())
    assert driven.repo.git("status", "--porcelain") == ""


def test_a_step_or_its_group_picks_its_agent(driven):
    driven.configure('agent = "stand-in"\n[agents.other]\ncommand = ["echo", "other"]')
    driven.book("""
        steps:
          - {id: a, prompt: say own}
          - {id: group, agent: other, steps: [{id: b, prompt: say own}]}
    """)
    driven.drive()
    assert driven.outputs() == {"a": "own", "group": "other", "b": "other"}


def test_a_failed_check_gets_three_tries_with_its_output_and_then_a_person(driven):
    driven.book("""
        steps:
          - id: a
            prompt: $ echo "$PROMPT" | grep -c 'RED[0-9]' >> $OUT/log
            verify: {command: 'echo RED$((1)); test -e $OUT/mended'}
    """)
    assert driven.drive(code=1)["status"] == "waiting" and driven.traces() == ["0", "1", "1"]
    (driven.out / "mended").touch()
    driven.quick("approve", driven.run_id, "--yes")
    assert driven.resume()["success"]


def test_a_gate_stops_the_driver_and_the_agent_cannot_answer_it(driven):
    driven.book("""
        steps:
          - id: both
            parallel: true
            steps:
              - {id: ship, ask: What now?, options: [approve, keep]}
              - id: sly
                prompt: |
                  $ waypost approve $WAYPOST_RUN_ID --yes 2>&1
                  $ env -u WAYPOST_DRIVEN waypost approve $WAYPOST_RUN_ID --yes 2>&1 | tail -1
          - {id: then, value: steps.ship.output}
    """)
    report = driven.drive(code=1)
    assert (report["status"], report["waiting"]) == ("waiting", ["ship"])
    assert driven.outputs()["sly"].count("Do not start, move or answer a run") == 2
    driven.quick("answer", driven.run_id, "keep", "--yes")
    assert driven.resume()["success"] and driven.outputs()["then"] == "keep"


def test_a_rejected_step_is_done_again_with_the_reason(driven):
    driven.book(
        "steps: [{id: a, prompt: '$ echo \"$PROMPT\" | grep -c Short..', approval: required}]"
    )
    driven.drive(code=1)
    driven.quick("reject", driven.run_id, "--reason", "Shorter", "--yes")
    driven.resume(code=1)
    assert [asked.note for asked in driven.logged("ApprovalRequested")] == ["1", "2"]


def test_a_pause_is_sat_out(driven):
    driven.book("steps: [{id: a, wait: 0.3s}, {id: b, run: echo on}]")
    assert driven.drive()["success"] and driven.outputs()["b"] == "on"


@pytest.mark.parametrize("file", ["x.txt", "y.txt"])
def test_the_outcome_command_judges_the_run_in_its_worktree(driven, file):
    driven.book(f"{{outcome: {{command: cat x.txt}}, steps: [{{id: a, prompt: write {file}}}]}}")
    report = driven.drive("--worktree", code=int(file == "y.txt"))
    assert report["outcome"] == ("success" if file == "x.txt" else "failure")
    assert ("No such file" in report["message"]) == (file == "y.txt")


def test_the_last_lines_say_what_each_wait_asks_of_a_person(driven):
    driven.book("""
        steps:
          - id: both
            parallel: true
            steps:
              - {id: pick, ask: Which way?, options: [left, right]}
              - {id: again, prompt: "Try {{ run.task }}.", until: "false", max: 1}
    """)
    said = driven.quick("run", "book", "--task", "harder", code=1).stdout
    assert "'pick' asks: Which way?\nThe options are: left, right\n" in said
    assert "To allow 'again' more rounds" in said
    assert "> Try harder." in driven.quick("approve", "--step", "again", "--yes").stdout
