"""Inputs, outputs, values and conditions."""

import pytest

import waypost
from tests.fixtures.playbooks import lead
from tests.fixtures.project import of_type

pytestmark = pytest.mark.usefixtures("audited")

PLAN = """
    inputs:
      slug: {type: string}
      size: {type: integer, default: 3}
    steps:
      - id: plan
        prompt: Plan {{ inputs.slug }} in {{ inputs.size }} parts.
        returns: {type: object, required: [tasks], properties: {tasks: {type: array, items: {type: string}}}}
      - {id: tell, prompt: "Tell of {{ vars.tasks | join(' and ') }}, as {{ steps.plan.note }}"}
"""  # noqa: E501


def test_inputs_and_outputs_reach_later_prompts(place):
    agent = lead(place, PLAN, inputs={"slug": "tides"})
    assert agent.reply.step.prompt == "Plan tides in 3 parts."
    agent.close({"tasks": ["ebb", "flow"]}, note="noted")
    assert agent.reply.step.prompt == "Tell of ebb and flow, as noted"
    assert (agent.close(), agent.reply.outcome) == ("finished", "success")


def test_wrong_inputs_are_refused_together_before_a_run_exists(place):
    with pytest.raises(waypost.InvalidInput) as refusal:
        lead(place, PLAN, inputs={"size": "many", "colour": 1})
    assert all(name in refusal.value.message for name in ("slug", "size", "colour"))
    assert place.events() == []


def test_a_wrong_output_names_its_path_and_leaves_the_run_as_it_was(place):
    agent = lead(place, PLAN, inputs={"slug": "tides"})
    before = agent.events
    with pytest.raises(waypost.InvalidInput, match=r"tasks\[1\].*string"):
        agent.close({"tasks": ["ebb", 2]})
    assert agent.events == before
    assert agent.close('{"tasks": ["ebb"]}') == "tell"


def test_a_failed_step_needs_no_output(place):
    agent = lead(place, PLAN, inputs={"slug": "tides"})
    agent.fail()
    assert of_type(agent.events, "ActionClosed")[0].result == "failed"


def test_an_output_past_the_limit_is_refused(place):
    agent = lead(place, PLAN, {"limits": {"output_bytes": 50}}, inputs={"slug": "s"})
    with pytest.raises(waypost.InvalidInput, match="output_bytes"):
        agent.close({"tasks": ["x" * 60]})


def test_a_value_is_never_a_template_or_part_of_a_command(place):
    agent = lead(
        place,
        """
        inputs: {text: {type: string}}
        steps:
          - {id: echo, run: 'printf %s "$TEXT"', env: {TEXT: "{{ inputs.text }}"}}
          - {id: read, prompt: "Read {{ steps.echo.output }}"}
        """,
        inputs={"text": "{{ run.id }} $(touch made)"},
    )
    assert agent.reply.step.prompt == "Read {{ run.id }} $(touch made)"
    assert not (place.folder / "made").exists()


def test_a_false_condition_skips_by_rule_and_is_no_departure(place):
    agent = lead(
        place,
        """
        steps:
          - {id: rate, prompt: Rate it., returns: {enum: [low, high]}}
          - {id: level, value: "steps.rate.output == 'high'"}
          - {id: deep, prompt: Look hard., when: steps.level.output}
          - {id: end, prompt: "Deep was {{ steps.deep.result }}."}
        """,
    )
    assert agent.close("low") == "end"
    assert agent.reply.step.prompt == "Deep was skipped."
    assert [(s.id, "steps.level.output is false" in s.reason) for s in agent.reply.skipped] == [
        ("deep", True)
    ]
    agent.close()
    adherence = agent.app.statistics.adherence(agent.id)
    assert adherence.followed == adherence.eligible > 0


def test_a_command_gives_its_output_its_exit_code_and_its_variables(place):
    agent = lead(
        place,
        """
        steps:
          - {id: count, run: 'echo "[1, 2]"', returns: {type: array}}
          - {id: who, run: 'echo $WAYPOST_RUN_ID $WAYPOST_STEP; test -d "$WAYPOST_RUN_DIR"'}
          - {id: bad, run: exit 7, on_failure: continue}
          - {id: tell, prompt: "{{ steps.count.output[1] }} {{ steps.bad.exit_code }}"}
        """,
    )
    assert agent.reply.step.prompt == "2 7"
    assert agent.output("who") == f"{agent.id} who"
    assert (agent.close(), agent.reply.outcome) == ("finished", "success")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("{id: a, run: echo words, returns: {type: array}}", "does not fit `returns`"),
        ("{id: a, for_each: inputs.n, prompt: Do.}", "not a list"),
        ("{id: a, value: \"inputs.n < 'x'\"}", "`value` could not be used"),
        ("{id: a, prompt: Do., when: \"inputs.n < 'x'\"}", "`when` could not be used"),
    ],
)
def test_what_cannot_be_worked_out_fails_its_step_with_the_cause(place, step, cause):
    agent = lead(place, f"inputs: {{n: {{default: 1}}}}\nsteps: [{step}, {{id: b, prompt: B}}]")
    assert (agent.at, agent.reply.outcome) == ("finished", "failure")
    assert cause in agent.reply.message


def test_a_command_waits_for_permission_and_says_how_to_give_it(place):
    agent = lead(place, "steps: [{id: a, run: touch made}]", {"allow_verify": False})
    assert (agent.at, agent.reply.waiting_for) == ("waiting", "permission")
    assert "--allow-verify" in agent.reply.message
    assert not (place.folder / "made").exists()
    agent.app = place.open(allow_verify=True)
    assert (agent.close(), agent.reply.outcome) == ("finished", "success")


def test_a_check_takes_wildcards_but_a_value_in_it_is_literal(place):
    book = """
        inputs: {name: {type: string}}
        steps:
          - {id: write, prompt: Write., verify: {files: ["docs/**/{{ inputs.name }}.md"]}}
    """
    (place.folder / "docs/deep").mkdir(parents=True)
    (place.folder / "docs/deep/a.md").write_text("A")
    assert lead(place, book, inputs={"name": "a"}).close() == "finished"
    assert lead(place, book, inputs={"name": "*"}).close() == "write"


@pytest.mark.parametrize(
    ("command", "at"), [("exit 1", "finished"), ("'true'", "red"), ("no-such-program", "red")]
)
def test_a_test_that_must_be_red(place, command, at):
    book = f"steps: [{{id: red, prompt: Write., verify: {{command: {command}, expect: fail}}}}]"
    assert lead(place, book).close() == at


def test_another_playbook_has_its_own_names_and_its_own_end(place):
    place.define(
        "inner.yml",
        """
        inputs: {title: {type: string}}
        steps:
          - {id: draft, prompt: "Draft {{ inputs.title }}."}
          - {id: enough, finish: success, when: "steps.draft.output == 'fine'"}
          - {id: polish, prompt: Polish.}
        """,
    )
    agent = lead(
        place,
        """
        steps:
          - {id: draft, prompt: Name it.}
          - {id: pr, uses: inner, with: {title: "{{ steps.draft.output }}"}}
          - {id: tell, prompt: "{{ steps.pr.output }} after {{ steps.draft.output }}"}
        """,
    )
    assert agent.close(note="Tides") == "pr.draft"
    assert agent.reply.step.prompt == "Draft Tides."
    assert agent.close(note="fine") == "tell"
    assert agent.reply.step.prompt == "fine after Tides"
