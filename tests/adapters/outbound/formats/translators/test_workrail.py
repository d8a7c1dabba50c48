"""Each of WorkRail's constructs takes the path that WorkRail would."""

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.translations import FAILS, Played, gives, read, refusal, reports, save

DECIDES = {"outputContract": {"contractRef": "wr.contracts.loop_control"}}
BY_DECISION = {"conditionSource": {"kind": "artifact_contract", "loopId": "any"}}
GO_ON, STOP = gives(decision="continue"), gives(decision="stop")


def step(id, prompt="Do it.", **keys):
    return {"id": id, "title": id.title(), "prompt": prompt} | keys


def loop(id, type, body, most=3, **keys):
    return step(id, "", type="loop", body=body, loop={"type": type, "maxIterations": most} | keys)


def workflow(place, *steps, id="flow", file="workflows/flow.v2.json", **keys):
    return save(place, file, {"id": id, "name": "Flow", "version": "1.0.0", "steps": steps} | keys)


def test_a_file_that_would_pass_for_a_flat_playbook_keeps_its_gate(place):
    path = workflow(place, step("a", requireConfirmation=True), step("b"))
    lead = Lead(place.open(definitions=[path]), "flow.v2")
    assert (lead.close(), lead.answer()) == ("waiting", "b")


def test_a_prompt_is_put_together_in_order_and_names_what_is_read_later(place):
    blocks = {
        "verify": ["VERIFY"],
        "outputRequired": {"size": "OUTPUT"},
        "procedure": ["ONE", [{"kind": "text", "text": "TWO"}, {"kind": "ref", "refId": "wr.r"}]],
        "constraints": ["CONSTRAINT"],
        "goal": "GOAL",
    }
    fragments = [
        {"text": "it's {{size}} " + "x" * 12_000, "when": {"var": "size", "equals": "big"}},
        {"text": "NEVER", "when": {"var": "size", "equals": "small"}},
        {"text": "ALWAYS"},
    ]
    first = step("a", "", agentRole="ROLE", guidance=["HINT"], promptBlocks=blocks)
    text = "{{size}} {{box.w}} {{list.length}} {{gone}} {{size + 1}} {{inputs.size | x}}"
    second = step(
        "b", text, promptFragments=fragments, validationCriteria={"and": [{"message": "RULE"}]}
    )
    path = workflow(place, first, second, metaGuidance=["META"], features=["x"], about="Silent")
    run = Played(read(path), a=gives(size="BIG", box={"w": 2}, list=[1]))
    words = (
        "ROLE|- HINT|GOAL|CONSTRAINT|1. ONE\n2. TWO|size: OUTPUT|VERIFY|META|size, box, list, gone"
    )
    places = [run.prompts["a"].index(each) for each in words.split("|")]
    assert places == sorted(places)
    assert run.prompts["b"].startswith(
        "# B\n\nBIG 2 1 [unset: gone] {{size + 1}} {{inputs.size | x}}\n\n"
        f"it's BIG {'x' * 12_000}\n\nALWAYS\n\n"
    )
    assert run.prompts["b"].endswith("RULE") and len(reports(path, "warning")) == 3


CONDITIONS = [
    ({"equals": "High"}, [" high ", "HIGH"], ["higher", ["High"], None]),
    ({"not_equals": "High"}, ["low", None], ["high"]),
    ({"equals": True}, [True, "Yes", "1", "true"], [False, "no", None, [True]]),
    ({"equals": False}, [False, "NO", "0"], [True, None, ""]),
    ({"equals": "yes"}, [True, "YES"], [False, "true"]),
    ({"equals": 3}, [3, 3.0, " 3 "], ["three", None, [3]]),
    ({"equals": "3"}, [3, "3"], [4]),
    ({"equals": ""}, ["", " "], [None, []]),
    ({"equals": None}, [None], ["", False, 0]),
    ({"equals": [1]}, [], [[1]]),
    ({"in": ["a", 2]}, ["A", "2"], ["b", None]),
    ({"gt": 2}, [3], [2, "3", None, True]),
    ({"lte": 2}, [2, 0], [3, "1", None]),
    ({"contains": "Sec"}, ["insecure", ["a", "Security"]], ["no", None, []]),
    ({"contains": "a,b"}, [["A", "b"]], [["b", "a"]]),
    ({"startsWith": "a"}, ["Ab", ["a", "b"]], ["ba"]),
    ({"endsWith": ".py"}, ["a.PY", ["b", "a.py"]], ["apy"]),
    ({}, [1, "no", [], {}], [0, "", False, None]),
]


@pytest.mark.parametrize(("test", "holding", "failing"), CONDITIONS, ids=str)
def test_a_condition_is_lenient(place, test, holding, failing):
    process = read(workflow(place, step("a"), step("b", runCondition={"var": "x.y"} | test)))
    values = [*holding, *failing]
    assert [v for v in values if Played(process, a=gives({"x.y": v})).path == "a b"] == holding


def test_conditions_join_and_the_latest_value_counts(place):
    both = {"and": [{"var": "x"}, {"not": {"or": [{"var": "y"}, {"var": "z"}]}}, {}]}
    process = read(workflow(place, step("a"), step("b"), step("c", runCondition=both)))
    assert Played(process, a=gives(x=1, y=1), b=gives(y=0)).path == "a b c"
    assert Played(process, {"z": True}, a=gives(x=1)).path == "a b"


@pytest.mark.parametrize(
    ("gate", "is_asked"),
    [
        (False, [False, False]),
        (True, [True, True]),
        ({"var": "risk", "equals": "high"}, [True, False]),
        ({"kind": "coordinator_eval"}, [True, True]),
        ({"kind": "human_approval", "condition": {"var": "risk", "equals": "high"}}, [True, False]),
    ],
)
def test_a_confirmation_sees_its_own_steps_output(place, gate, is_asked):
    process = read(workflow(place, step("a", requireConfirmation=gate)))
    assert [Played(process, a=gives(risk=r)).asked == ["a"] for r in ("high", "low")] == is_asked


@pytest.mark.parametrize("type", ["while", "until"])
def test_a_loop_ends_as_soon_as_a_step_says_stop_and_goes_on_at_its_cap(place, type):
    body = [step("work"), step("decide", **DECIDES), step("after")]
    rounds = loop("l", type, body, most=2, **BY_DECISION) | {"requireConfirmation": True}
    process = read(workflow(place, step("first", **DECIDES), rounds, step("end")))
    assert Played(process, decide=[GO_ON, STOP]).path == "first work decide after work decide end"
    run = Played(process, decide=GO_ON)
    assert (run.path, run.asked) == ("first" + " work decide after" * 2 + " end", ["l-confirmed"])


def test_the_last_step_decides_in_a_loop_where_none_has_the_contract(place):
    process = read(workflow(place, loop("l", "while", [step("a")], **BY_DECISION)))
    assert Played(process, a=[{}, STOP]).path == "a a"


@pytest.mark.parametrize(
    ("type", "keys"),
    [
        ("while", {"condition": {"not": {"var": "done"}}}),
        ("until", {"conditionSource": {"kind": "context_variable", "condition": {"var": "done"}}}),
    ],
)
def test_a_loop_with_a_condition_tests_it_first_too(place, type, keys):
    process = read(workflow(place, step("a"), loop("l", type, "b", **keys), step("b"), step("c")))
    assert Played(process, a=gives(done=True)).path == "a c"
    assert Played(process, b=[{}, gives(done=True)]).path == "a b b c"
    assert Played(process).path == "a b b b c"


def test_a_loops_condition_may_read_the_number_of_the_round_to_come(place):
    rounds = loop(
        "l", "while", [step("a")], most=9, condition={"var": "currentIteration", "lte": 2}
    )
    assert Played(read(workflow(place, rounds))).path == "a a"


@pytest.mark.parametrize(("count", "path"), [(0, "a"), (2, "a b b"), (9, "a b b b")])
def test_a_for_loop_counts_to_a_number_or_a_name(place, count, path):
    for written in (count, "n"):
        process = read(workflow(place, step("a"), loop("l", "for", [step("b")], count=written)))
        assert Played(process, a=gives(n=count)).path == path


def test_a_for_each_names_its_item_and_its_position_also_in_an_inner_loop(place):
    text = "{{file.name}} {{currentIndex}} {{n}} {{currentIteration}}"
    inner = loop("inner", "for", [step("b", text)], count=2)
    first = step("first", runCondition={"var": "currentIndex", "equals": 0})
    each = loop("l", "forEach", [first, inner], items="files", itemVar="file", iterationVar="n")
    process = read(workflow(place, step("a"), each))
    run = Played(process, a=gives(files=[{"name": "x"}, {"name": "y"}]))
    assert run.path == "a l-round[1] first[1] b[1] b[1] l-round[2] b[2] b[2]"
    assert "y 1 2 2" in run.prompts["b[2]"] and 'file: {"name": "x"}' in run.prompts["first"]
    assert Played(process, a=gives(files="x")).outcome == "failure"


ASSESSMENTS = [
    {"id": name, "dimensions": [{"id": f"{name}ness", "levels": ["low", "high"]}]} for name in "xy"
]


def test_a_low_assessment_keeps_the_step_open_and_its_gate_comes_once(place):
    low = {"when": {"anyEqualsLevel": "low", "forAssessment": "x"}, "effect": {"guidance": "AGAIN"}}
    keys = {
        "assessmentRefs": ["x", "y"],
        "assessmentConsequences": [low],
        "requireConfirmation": True,
    }
    process = read(workflow(place, step("a", **keys), step("b"), assessments=ASSESSMENTS))
    run = Played(
        process, a=[gives(xness="low", yness="high"), FAILS, gives(xness="high", yness="low")]
    )
    assert (run.path, run.asked) == ("a a a b", ["a"]) and "AGAIN" in run.prompts["a"]
    assert process.steps[0].returns["required"] == ["xness", "yness"]


def routine(place):
    steps = [step("one", "{file} {{size}}"), step("two", runCondition={"var": "mine"})]
    workflow(
        place, *steps, id="wr.routine-look", file="workflows/routines/r.json", metaGuidance=["M"]
    )


def test_a_routine_that_is_called_shares_the_context(place):
    routine(place)
    call = {"templateId": "wr.templates.routine.look", "args": {"file": "a.md"}}
    caller = step("call", "", templateCall=call, runCondition={"var": "size"})
    process = read(workflow(place, step("a"), caller, step("z", "{{mine}}")))
    run = Played(process, a=gives(size=3), call__one=gives(mine="M1"))
    assert run.path == "a call.one call.two z" and "M1" in run.prompts["z"]
    assert "a.md 3" in run.prompts["call.one"] and "- M" in run.prompts["call.two"]
    assert Played(process).path == "a z"
    caller["templateCall"]["args"] = {}
    assert "`{file}` has no value" in refusal(workflow(place, caller))


def test_each_subagent_has_a_context_of_its_own(place):
    routine(place)
    each = {"workflowId": "wr.routine-look", "contextMapping": {"size": "n"}, "args": {"k": "V"}}
    delegations = [each, each | {"runCondition": {"var": "both"}}]
    fan = step("p", "", type="parallel", parallelDelegations=delegations)
    process = read(workflow(place, step("a"), fan, step("z", "{{mine}}")))
    run = Played(process, a=gives(n=4, both=True), p_1__one=gives(mine=True))
    assert run.path == "a p-1.one p-1.two p-2.one z" and process.steps[1].parallel
    assert "{file} 4" in run.prompts["p-2.one"] and "- k: V" in run.prompts["p-2.one"]
    assert "[unset: mine]" in run.prompts["z"]
    assert Played(process).path == "a p-1.one z"


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ({"runCondition": {"var": "x", "matches": "^a"}}, '"matches"', "no operator `matches`"),
        (
            {"runCondition": {"var": "x", "gt": 1, "lt": 3}},
            '"runCondition"',
            "at most one operator",
        ),
        ({"requireConfirmation": "always"}, '"requireConfirmation"', "takes true, false"),
        ({"requireConfirmation": {"kind": "robot"}}, '"kind"', "expected 'human_approval'"),
        ({"type": "race"}, '"type"', "expected 'loop' or 'parallel'"),
        ({"type": "loop"}, "{", "must be one thing"),
        ({"assessmentRefs": ["gone"]}, '"assessmentRefs"', "no assessment 'gone'"),
        (
            {"templateCall": {"templateId": "wr.templates.routine.x"}},
            '"templateCall"',
            "no workflow",
        ),
        (loop("a", "for", "gone", count=1), '"body"', "id of a top-level step"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_line(place, keys, line, words):
    why = refusal(workflow(place, step("a") | keys))
    assert why.startswith(line) and words in why
