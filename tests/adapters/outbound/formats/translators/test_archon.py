"""Each of Archon's constructs takes the path that Archon would."""

import shlex
from textwrap import dedent

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.translations import FAILS, Played, gives, read, refusal, reports, save
from waypost.adapters.outbound.git.definitions import GitDefinitions
from waypost.adapters.outbound.git.revisions import GitRevisions
from waypost.adapters.settings import load_settings

REJECT = {"answer": "reject", "note": "Too long"}


def workflow(place, nodes, name="flow", top=""):
    text = f"name: {name}\n{top}\nnodes:\n{dedent(nodes)}"
    return save(place, f".archon/workflows/{name}-file.yaml", text)


def test_a_node_with_no_dependency_starts_at_once_and_a_failure_stops_no_other_branch(place):
    nodes = """
        - {id: last, prompt: x, depends_on: [b]}
        - {id: a, prompt: x}
        - {id: b, bash: x, depends_on: [a], timeout: 1500}
        - {id: apart, bash: x}
        """
    process = read(workflow(place, nodes))
    assert process.name == "flow" and [s.timeout for s in process.steps[2:4]] == [1.5, 120]
    assert process.nodes["apart"].needs == ()
    run = Played(process)
    assert (run.path, run.outcome) == ("a b last apart", "success")
    run = Played(process, a=FAILS)
    assert (run.path, run.outcome) == ("a apart verdict", "failure")


@pytest.mark.parametrize(
    ("rule", "taken"),
    [
        ("all_success", ["pp"]),
        ("one_success", ["pp", "ps", "pf"]),
        ("none_failed_min_one_success", ["pp", "ps"]),
        ("all_done", ["pp", "ps", "pf", "ss", "sf", "ff"]),
    ],
)
def test_a_trigger_rule_decides_by_how_the_dependencies_ended(place, rule, taken):
    pairs = ["pp", "ps", "pf", "ss", "sf", "ff"]
    nodes = "".join(f"- {{id: {kind}{n}, bash: x}}\n" for kind in "pf" for n in (0, 1))
    nodes += "".join(f"- {{id: s{n}, bash: x, when: \"$INPUTS.no == 'x'\"}}\n" for n in (0, 1))
    for pair in pairs:
        needs = f"depends_on: [{pair[0]}0, {pair[1]}1]"
        nodes += f"- {{id: {pair}, bash: x, trigger_rule: {rule}, {needs}}}\n"
    path = Played(read(workflow(place, nodes)), f0=FAILS, f1=FAILS).path.split()
    assert [name for name in path if name in pairs] == taken


def test_a_run_in_which_nothing_passed_fails(place):
    process = read(workflow(place, "- {id: a, prompt: x, when: \"$INPUTS.go == 'yes'\"}"))
    assert [Played(process, {"go": go}).outcome for go in ("yes", "no")] == ["success", "failure"]


@pytest.mark.parametrize(
    ("when", "holds"),
    [
        ("$a.output.ok == 'true'", True),
        ("$a.ok == true", True),
        ("$a.n == '5'", True),
        ("$a.n > '10'", False),
        ("$a.n >= 5 && $a.n <= 5", True),
        ("$a.word < '9'", False),
        ("$a.word >= '0'", False),
        ("$a.word == 'x && y' || $a.n > 9 && $a.n < 0", True),
        ("$a.word == 'X && y'", False),
        ("$a.output.gone == ''", True),
    ],
)
def test_a_condition_compares_text_or_else_numbers(place, when, holds):
    nodes = f'- {{id: a, bash: x}}\n- {{id: b, prompt: x, depends_on: [a], when: "{when}"}}'
    run = Played(read(workflow(place, nodes)), a=gives(ok=True, n=5, word="x && y"))
    assert (run.path, run.outcome) == ("a b" if holds else "a", "success")


def test_variables_are_filled_in_also_in_a_commands_file(place):
    save(place, ".archon/config.yaml", "worktree: {baseBranch: trunk}")
    text = "---\ndescription: d\n---\n$ARGUMENTS|$BASE_BRANCH|$DOCS_DIR|$ARTIFACTS_DIR|$CONTEXT|$1"
    save(place, ".archon/commands/team/say.md", f"{text}|{{{{ run.id }}}}|$INPUTS.x|$INPUTS.y")
    nodes = """
        - {id: the-plan, prompt: x, output_format: {type: object, properties: {n: {}}}}
        - {id: off, prompt: x, when: "$INPUTS.x == 'on'"}
        - id: say
          command: say
          depends_on: [the-plan, off]
          trigger_rule: all_done
          with: {x: $the-plan.output.n, y: {from: $off.output, if_skipped: none}}
        - {id: raw, prompt: "$the-plan.output<$off.output>", depends_on: [say]}
        """
    run = Played(read(workflow(place, nodes)), task="Go", the_plan=gives(n=[1]))
    assert run.prompts["say"] == "Go|trunk|docs/|RUN_DIR||$1|{{ run.id }}|[1]|none"
    assert run.prompts["raw"] == '{"n": [1]}<>'


def test_reading_a_failed_nodes_output_fails_the_reader(place):
    nodes = """
        - {id: a, bash: x}
        - {id: b, prompt: $a.output, depends_on: [a], trigger_rule: all_done}
        """
    ending = Played(read(workflow(place, nodes)), a=FAILS).run.endings["b"]
    assert ending.result == "failed" and "the output of the failed a" in ending.note


def test_bash_gets_the_settings_and_a_state_folder_that_outlives_the_run(place):
    nodes = """
        - id: a
          bash: |
            set -o pipefail
            [[ -d $ARTIFACTS_DIR ]] &&
              echo "$ARGUMENTS $INPUTS_MY_SIZE" '$BASE_BRANCH' >> "$STATE_DIR/seen"
            cat "$STATE_DIR/seen"
        """
    path = workflow(place, nodes, top="inputs: {my-size: {default: 3}}")
    app = place.open(definitions=[path], allow_verify=True)
    Lead(app, "flow", task="one")
    assert Lead(app, "flow", task="$(two)").output("a") == "one 3 main\n$(two) 3 main"


def test_the_base_branch_is_by_default_gits(place, repo):
    repo.git("update-ref", "refs/remotes/origin/live", "HEAD")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")
    repo.write({".archon/workflows/a.yaml": "name: a\nnodes: [{id: a, prompt: $BASE_BRANCH}]"})
    process = read(repo.path / ".archon/workflows/a.yaml")
    assert Played(process).prompts["a"] == "live"
    repo.commit({".waypost/config.toml": 'definitions = [".archon/workflows"]'})
    head = GitRevisions().resolve(repo.folder, "HEAD")
    committed = GitDefinitions(load_settings(repo.path), GitRevisions()).survey(head, whole=True)
    assert committed.found["a"].definition == process


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("script: count, runtime: bun", ["bun", "run", ".archon/scripts/count.ts"]),
        (
            "script: count, runtime: uv, deps: [a>1]",
            ["uv", "run", "--with=a>1", ".archon/scripts/count.py"],
        ),
        ("script: \"print('a')\", runtime: uv", ["uv", "run", "python", "-c", "print('a')"]),
        ('script: "log(`${a}`)", runtime: bun', ["bun", "-e", "log(`${a}`)"]),
    ],
)
def test_a_script_is_a_file_or_code(place, keys, words):
    for ending in ("ts", "py"):
        save(place, f".archon/scripts/count.{ending}", "")
    step = read(workflow(place, f"- {{id: a, with: {{top-n: 3}}, {keys}}}")).steps[0]
    assert shlex.split(step.action.command) == words and "INPUTS_TOP_N" in step.env


def test_a_packaged_workflow_finds_only_its_own_commands(place):
    save(place, ".archon/commands/say.md", "Shared")
    path = save(place, ".archon/workflows/p/w/w.yaml", "name: w\nnodes: [{id: a, command: say}]")
    assert "no say.md in .archon/workflows/p/w/commands/" in refusal(path)
    save(place, ".archon/workflows/p/w/commands/say.md", "Own")
    assert Played(read(path)).prompts["a"] == "Own"


@pytest.mark.parametrize(
    ("answer", "ends"),
    [
        ("So <promise> done </promise> it is", True),
        ("First\n  DONE\nthen more", True),
        ("It is DONE.", True),
        ("Not DONE yet", False),
        ("UNDONE", False),
        ("<a>DONE</b> and", False),
    ],
)
def test_a_loop_ends_at_its_signal(place, answer, ends):
    nodes = "- {id: a, loop: {prompt: 'Was <$LOOP_PREV_OUTPUT>', until: DONE, max_iterations: 2}}"
    run = Played(read(workflow(place, nodes)), a=gives(answer))
    assert (run.path, run.outcome) == (("a", "success") if ends else ("a a", "waiting"))
    assert run.prompts["a"].startswith("Was <>" if ends else f"Was <{answer}>")


def test_a_loop_ends_by_a_command_or_a_field_and_fails_with_its_work(place):
    nodes = """
        - id: a
          output_format: {type: object, properties: {done: {type: boolean}}}
          loop: {prompt: x, until_bash: test, until_field: done, max_iterations: 9}
        - {id: b, prompt: $a.output.done, depends_on: [a]}
        """
    process = read(workflow(place, nodes))
    run = Played(process, a_check=[FAILS, {}])
    assert (run.path, run.outcome) == ("a a-check a a-check b", "success")
    run = Played(process, a=gives(done=True), a_check=FAILS)
    assert (run.path, run.prompts["b"], run.outcome) == ("a a-check b", "true", "success")
    assert Played(process, a=FAILS).path == "a verdict"


def test_an_interactive_loop_ends_when_a_finished_round_is_approved_without_a_word(place):
    nodes = """
        - id: a
          loop: {prompt: <$LOOP_USER_INPUT>, until: DONE, max_iterations: 9, interactive: true%s}
        - {id: tidy, prompt: x, depends_on: [a], trigger_rule: all_done}
        """
    process, done = read(workflow(place, nodes % "")), gives("DONE")
    run = Played(process, a=[{}, done, done, done], a_gate=[{}, REJECT, {"note": "More"}, {}])
    assert (run.path, run.outcome) == ("a a-gate " * 4 + "tidy", "success")
    assert run.prompts["a"].startswith("<More>")
    assert Played(process, a=FAILS).path == "a tidy verdict"
    process = read(workflow(place, nodes % ", signal_completes: true"))
    assert Played(process, a=[{}, done]).path == "a a-gate a tidy"


def test_a_loop_group_repeats_a_graph_and_fails_at_once(place):
    nodes = """
        - {id: plan, prompt: x}
        - id: round
          depends_on: [plan]
          loop_group:
            until: DONE
            max_iterations: 5
            nodes:
              - {id: code, prompt: $plan.output <$LOOP_PREV.review.output>}
              - {id: review, prompt: <$LOOP_PREV.code.output>, depends_on: [code]}
              - {id: log, bash: x, depends_on: [code]}
        - {id: end, prompt: $round.output, depends_on: [round]}
        """
    process = read(workflow(place, nodes))
    code, review = [gives("one"), gives("two")], [gives("redo"), gives("DONE")]
    run = Played(process, plan=gives("P"), code=code, review=review)
    assert run.path == "plan " + "round-previous code review log " * 2 + "end"
    assert [run.prompts[name] for name in ("code", "review", "end")] == [
        "P <redo>",
        "<one>",
        "DONE",
    ]
    assert Played(process, code=FAILS).path == "plan round-previous code verdict"


@pytest.mark.parametrize("answer", [REJECT, {"answer": "Reject "}])
def test_a_rejection_cancels_the_run_even_for_a_node_that_always_runs(place, answer):
    nodes = """
        - {id: g, approval: {message: Fine, capture_response: true}}
        - {id: h, approval: {message: Fine}, depends_on: [g]}
        - {id: a, prompt: $g.output<$h.output>, depends_on: [h], trigger_rule: all_done}
        """
    process, said = read(workflow(place, nodes)), {"note": "Go"}
    assert Played(process, g=said, h=said).prompts["a"] == "Go<>"
    run = Played(process, g=answer)
    assert (run.path, run.outcome) == ("g g-rejected", "failure")


def test_a_rejection_may_send_the_work_to_an_agent_a_few_times(place):
    nodes = """
        - id: g
          approval: {message: Fine, on_reject: {prompt: Mend $REJECTION_REASON, max_attempts: 2}}
        - {id: a, prompt: x, depends_on: [g]}
        """
    process = read(workflow(place, nodes))
    run = Played(process, g=[REJECT, {}])
    assert (run.path, run.prompts["g-rework"]) == ("g g-rework g a", "Mend Too long")
    assert Played(process, g=REJECT).path == "g g-rework g g-rejected"


def test_named_decisions_are_read_by_later_nodes_and_cancel_ends_the_run(place):
    nodes = """
        - {id: g, approval: {message: What, decisions: [{id: ship}, {id: drop, label: Give up}]}}
        - {id: stop, cancel: No $g.output.text, depends_on: [g], when: $g.decision == 'drop'}
        - {id: a, prompt: x, depends_on: [g]}
        """
    process = read(workflow(place, nodes))
    assert Played(process).path == "g a"
    run = Played(process, g={"answer": "drop", "note": "time"})
    assert (run.path, run.outcome, run.run.reason) == ("g stop", "failure", "No time")


def test_only_a_retry_of_all_errors_is_kept(place):
    nodes = """
        - {id: a, bash: x, retry: {max_attempts: 2, on_error: all}}
        - {id: b, bash: x, retry: {max_attempts: 2}}
        """
    process = read(path := workflow(place, nodes))
    assert Played(process, a=[FAILS, {}]).outcome == "success"
    assert Played(process, a=FAILS, b=FAILS).path == "a a a b verdict"
    assert [line[:8] for line, _ in reports(path, "warning")] == ["- {id: b"]


BLOCK = """
    - {id: look, prompt: $ARGUMENTS $INPUTS.what}
    - {id: stop, cancel: Stop, depends_on: [look], when: $look.output == 'stop'}
    - {id: say, prompt: x, depends_on: [look, stop], trigger_rule: one_success}
    """


def test_an_included_workflow_is_part_of_the_run(place):
    workflow(place, BLOCK, "block", top="returns: look")
    nodes = """
        - {id: look, prompt: x}
        - {id: inc, include: block, depends_on: [look], with: {what: $look.output}}
        - {id: end, prompt: $inc.output, depends_on: [inc], trigger_rule: all_done}
        """
    process = read(workflow(place, nodes))
    run = Played(process, task="T", look=gives("L"), inc__look=gives("I"))
    assert run.path == "look inc.look inc.say end"
    assert (run.prompts["inc.look"], run.prompts["end"]) == ("T L", "I")
    assert Played(process, inc__say=FAILS).path == "look inc.look inc.say end verdict"
    assert Played(process, inc__look=gives("stop")).path == "look inc.look inc.stop"


def test_a_child_workflow_has_its_own_message_and_ends_only_itself(place):
    workflow(place, BLOCK, "block")
    nodes = """
        - {id: kid, workflow: block, input: Part of $ARGUMENTS, isolation: worktree}
        - {id: next, prompt: $kid.output, depends_on: [kid]}
        - {id: apart, prompt: x}
        """
    process = read(workflow(place, nodes))
    run = Played(process, task="T", kid__say=gives("S"))
    assert (run.prompts["kid.look"], run.prompts["next"]) == ("Part of T ", "S")
    assert process.steps[0].isolate
    assert Played(process, kid__look=gives("stop")).path == "kid.look kid.stop apart verdict"


@pytest.mark.parametrize("join", ["all_done", "all_success"])
def test_every_child_of_a_fan_out_runs_to_its_end(place, join):
    workflow(place, "- {id: do, prompt: $ARGUMENTS $INPUTS.file}", "one")
    nodes = f"""
        - {{id: list, bash: x}}
        - id: kid
          workflow: one
          depends_on: [list]
          fan_out: {{items: $list.output, as: file, join: {join}}}
        - {{id: end, prompt: x, depends_on: [kid]}}
        """
    process = read(workflow(place, nodes))
    run = Played(process, list=gives(["a", "b"]), kid__do=[FAILS, gives("B")])
    assert (run.prompts["kid.do[2]"], process.steps[1].parallel) == ("b b", 5)
    if join == "all_done":
        marker = {"archon_failed": True, "error": "A node failed.", "status": "failed"}
        assert (run.output("kid-each"), run.outcome) == ([marker, "B"], "success")
    else:
        assert "end" not in run.path and run.outcome == "failure"


def test_a_key_that_is_not_applied_is_named_once(place):
    nodes = """
        - {id: a, prompt: x, allowed_tools: []}
        - {id: b, prompt: x, allowed_tools: [Read], depend_on: [a]}
        """
    assert [(line[:8], why) for line, why in reports(workflow(place, nodes), "warning")] == [
        (
            "- {id: a",
            "'allowed_tools' is not applied: this limit on the agent's tools is not enforced.",
        ),
        ("- {id: b", "'depend_on' is not applied. Did you mean 'depends_on'?"),
    ]


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("wait: 5", "needs exactly one of"),
        ("prompt: x, bash: y", "has `prompt` and `bash`"),
        ("command: gone", "no gone.md in .archon/commands/"),
        ("prompt: x, depends_on: [b]", "makes a cycle"),
        ("prompt: x, depends_on: [c]", "'c', which is no node"),
        ("prompt: $a.output", "Add it to `depends_on`"),
        ("prompt: x, trigger_rule: any", "expected 'all_success'"),
        ("prompt: x, depends_on: [a], when: ($a.output == 'x')", "is no condition"),
        ("approval: {message: x, auto: true}", "cannot leave it out"),
        ("loop: {prompt: x, max_iterations: 3}", "or it cannot end"),
        ("script: print($a.output), runtime: uv, depends_on: [a]", "pasted into the script's code"),
        ("include: flow", "make a cycle"),
        ("workflow: gone", "no Archon workflow named 'gone'"),
        ("bash: \"cat <<'E'\\n$ARTIFACTS_DIR\\nE\"", "quoted here-document"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_line(place, node, words):
    why = refusal(workflow(place, f"- {{id: a, prompt: x}}\n- {{id: b, {node}}}\n"))
    assert why.startswith("- {id: b") and words in why


def test_a_workflow_in_archons_folder_is_not_passed_over_for_lack_of_a_name(place):
    save(place, ".archon/workflows/a.yaml", "nodes: [{id: a, prompt: x}]")
    assert "name: this key is required" in refusal(place.folder)


def test_a_retry_takes_up_the_failed_nodes_and_asks_a_rejected_gate_again(place):
    workflow(place, "- {id: one, prompt: x}\n- {id: two, prompt: x, depends_on: [one]}", "block")
    nodes = """
        - {id: kept, prompt: x}
        - {id: inc, include: block, depends_on: [kept]}
        - {id: g, approval: {message: Fine}, depends_on: [inc]}
        """
    app = place.open(definitions=[workflow(place, nodes)])
    lead = Lead(app, "flow")
    assert [lead.close(), lead.close(), lead.fail()] == ["inc.one", "inc.two", "finished"]
    place.cli("retry", lead.id, "--yes")
    lead.reply = app.playbooks.claim(lead.id)
    assert lead.at == "inc.two"
    lead.close()
    place.cli("reject", lead.id, "--yes", "--reason", "No")
    place.cli("retry", lead.id, "--yes")
    place.cli("approve", lead.id, "--yes")
    assert app.runs.replay(lead.id).outcome == "success"
