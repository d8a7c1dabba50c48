import asyncio
import runpy

import pytest

from tests.fixtures.catalogs import WALK
from tests.fixtures.project import ROOT
from waypost import ActionCatalog, ActionType, Engine, ProviderError, ScriptedProvider, Usage

pytestmark = pytest.mark.anyio


def says(action_type, tool="none", **arguments):
    return {"action_type": action_type, "tool_name": tool, "tool_args": arguments}


@pytest.fixture
def engine(catalog_app):
    return Engine("repair", project=catalog_app.project.folder)


async def test_the_result_holds_the_runs_measures(engine):
    llm = ScriptedProvider(map(says, WALK), Usage(0.5, 10, 7, 3))
    trace = await engine.run("A wobbly wheel", llm)
    assert (trace.adherence_rate(), trace.turn_count, trace.done) == (0.8, 7, True)
    assert trace.action_type_counts()["adjust"] == 3
    assert trace.transition_matrix()["adjust"] == {"adjust": 2, "order_part": 1}
    assert trace.cost_stats["adjust"] == {"cost_usd": 1.5, "duration_ms": 30, "calls": 3}
    assert trace.cost.per_action_type["adjust"].input_tokens == 21
    assert [n for n, step in enumerate(trace.steps) if not step.followed_recommendation] == [4]
    assert "Recommended next: [adjust, test_ride]." in llm.calls[1][-1]["content"]
    assert "3 times" in llm.calls[4][-1]["content"]


async def test_an_empty_catalog_and_a_provider_of_plain_dicts_need_no_set_up(tmp_path, monkeypatch):
    class Own:
        async def call(self, messages, system, response_schema):
            return {"tool_input": {"action_type": "answer", "is_done": True}, "usage": {}}

    monkeypatch.chdir(tmp_path)
    assert (await Engine(ActionCatalog()).run("t", Own())).adherence_rate() == 1.0
    assert (await Engine(ActionCatalog()).run("t", Own(), max_turns=0)).adherence_rate() == 0.0
    assert (tmp_path / ".waypost/events.db").exists()


def test_a_repeated_name_replaces_a_type():
    catalog = ActionCatalog([ActionType("a", "Old", ["b"])])
    catalog.add(ActionType(name="a", description="New", suggested_next=["c"]))
    assert (catalog.type_names(), catalog.get_suggestions("a")) == (["a"], ["c"])
    assert catalog.get("z") is None and "New" in catalog.to_prompt_section()


async def test_results_and_errors_of_tools_reach_the_model(engine):
    async def double(x):
        return 2 * x

    engine.register_tool("double", double)
    engine.register_tool("invert", lambda x: 1 / x)
    script = [says("a", "invert", x=0), says("a", "nothing"), says("done", "double", x=4)]
    trace = await engine.run("t", llm := ScriptedProvider(script))
    assert [step.result for step in trace.steps] == ["failed", "failed", "passed"]
    assert "ZeroDivisionError" in llm.calls[1][-1]["content"]
    assert "unknown tool 'nothing'" in llm.calls[2][-1]["content"]
    assert trace.steps[2].tool_result == "8"


async def test_json_is_found_in_text_and_anything_else_is_an_unknown_step(engine):
    script = ['So {x}:\n```json\n{"action_type": "a"}\n```', 'Well {"action_type": "b"}.', "Eh?"]
    trace = await engine.run("t", ScriptedProvider(script), max_turns=3)
    assert [step.action_type for step in trace.steps] == ["a", "b", "unknown"]
    assert (trace.done, trace.outcome) == (False, "abandoned")
    trace = await engine.resume(trace.run_id, ScriptedProvider([says("done")]))
    assert (trace.done, len(trace.steps)) == (True, 4)


async def test_arguments_may_be_a_string_of_json_and_do_not_matter_without_a_tool(engine):
    engine.register_tool("double", lambda x: 2 * x)
    script = [says("a") | {"tool_args": "none"}, says("done", "double") | {"tool_args": '{"x": 4}'}]
    first, last = (await engine.run("t", ScriptedProvider(script))).steps
    assert (first.action_type, last.tool_result) == ("a", "8")


async def test_under_enforce_a_refused_tool_is_not_run_and_its_turn_is_still_charged(catalog_app):
    engine, used = Engine("repair", mode="enforce", project=catalog_app.project.folder), []
    engine.register_tool("hammer", lambda: used.append(1))
    llm = ScriptedProvider([says("inspect", "hammer"), says("done")], Usage(cost_usd=1))
    trace = await engine.run("t", llm)
    assert not used and "Its tools: lamp" in llm.calls[1][-1]["content"]
    assert (trace.turn_count, len(trace.steps), trace.cost.total_cost_usd) == (2, 1, 2)
    assert trace.cost_stats["inspect"]["cost_usd"] == trace.cost_stats["done"]["cost_usd"] == 1


async def test_turns_that_are_all_refused_count_in_the_cost_and_not_as_steps(catalog_app):
    engine = Engine("repair", mode="enforce", project=catalog_app.project.folder)
    llm = ScriptedProvider(map(says, ["inspect", "done", "done"]), Usage(0.5, 10, 7, 3))
    trace = await engine.run("t", llm, max_turns=3)
    assert trace.cost_stats["done"] == {"cost_usd": 1.0, "duration_ms": 20, "calls": 2}
    assert trace.action_type_counts() == {"inspect": 1}
    assert trace.cost.per_action_type["done"].input_tokens == 14
    assert catalog_app.statistics.adherence(definition="repair").cost == trace.cost
    assert (
        catalog_app.statistics.stats().definitions[0].cost_usd == trace.cost.total_cost_usd == 1.5
    )
    trace = await engine.resume(trace.run_id, ScriptedProvider([says("adjust")], Usage(1)), 1)
    assert trace.cost.total_cost_usd == 2.5


async def test_a_resumed_run_says_to_the_model_what_an_unbroken_one_would(engine):
    with pytest.raises(ProviderError, match="can be resumed") as failure:
        await engine.run("t", broken := ScriptedProvider(map(says, WALK[:3])))
    rest = ScriptedProvider(map(says, WALK[3:]))
    trace = await engine.resume(failure.value.details["run_id"][:6], rest)
    assert rest.calls[0] == broken.calls[-1]
    assert trace.adherence_rate() == 0.8


async def test_a_tool_that_was_interrupted_is_not_run_again(engine, catalog_app):
    calls = []

    def pay():
        calls.append(1)
        raise asyncio.CancelledError

    engine.register_tool("pay", pay)
    with pytest.raises(asyncio.CancelledError):
        await engine.run("t", ScriptedProvider([says("adjust", "pay")]))
    llm = ScriptedProvider([says("done")])
    await engine.resume(catalog_app.runs.listing().runs[0].run_id, llm)
    assert calls == [1] and "may or may not" in llm.calls[0][-1]["content"]


def test_the_example_works_offline_and_writes_its_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/salary_projection.py"), run_name="__main__")
    written = (tmp_path / "TRACE.md").read_text("utf-8")
    assert all(part in written for part in ("gave `77866`", "gave `68822`", "Adherence: 67%"))
