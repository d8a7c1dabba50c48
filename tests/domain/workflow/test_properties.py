"""What holds for any playbook and any sequence of calls."""

from contextlib import suppress
from tempfile import TemporaryDirectory
from threading import Event
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

import waypost
from tests.fixtures.playbooks import Walk, define, needs, step
from tests.fixtures.project import Place, of_type
from waypost.adapters.inbound.mcp.tool import Call
from waypost.adapters.inbound.mcp.toolbox import Toolbox
from waypost.application.eventstore import saved_projection
from waypost.projections.priors.projection import Priors
from waypost.projections.runs.overview import Overview

NAMES = list("abcde")
modes = st.sampled_from(["observe", "advise", "enforce"])
context = st.lists(st.sampled_from("xyz"), max_size=2)
positions = st.integers(0, 6)
results = st.sampled_from(["passed", "passed", "failed"])
outcomes = st.sampled_from(["success", "failure", "abandoned"])
keys = st.fixed_dictionaries(
    {},
    optional={
        "required": st.booleans(),
        "outputs": context,
        "skipConditions": context,
        "prerequisites": context.map(lambda names: needs(*names)["prerequisites"]),
        "on_failure": st.fixed_dictionaries(
            {"goto": st.sampled_from(NAMES), "max": st.integers(0, 2)}
        ),
        "approval": st.sampled_from(["required", "none", "none"]),
    },
)
books = st.lists(keys, min_size=5, max_size=5).map(
    lambda all: [step(n, **k) for n, k in zip(NAMES, all, strict=True)]
)
moves = st.one_of(
    st.tuples(st.just("next"), st.none(), results, context),
    st.tuples(st.just("next"), st.none(), results, context),
    st.tuples(st.just("next"), positions, results, context),
    st.tuples(st.just("skip")),
    st.tuples(st.just("answer"), st.booleans()),
    st.tuples(st.just("finish"), outcomes),
    st.tuples(st.just("start"), st.booleans()),
)


def make(app, run_id, move):
    match move:
        case ("next", position, result, names):
            run = app.workspace.runs.current(run_id).run
            onward = run.position + bool(run.step)
            app.playbooks.next_step(run_id, onward if position is None else position, names, result)
        case ("skip",):
            app.playbooks.skip_step(run_id, "Because")
        case ("answer", approved):
            app.approvals.answer(app.approvals.pending(run_id), approved, "No")
        case ("finish", outcome):
            app.runs.finish(run_id, outcome)


@settings(max_examples=60)
@given(
    books,
    modes,
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 9), moves), min_size=10, max_size=40),
)
def test_projections_rebuilt_from_nothing_equal_the_live_ones(book, mode, script):
    with (
        TemporaryDirectory() as folder,
        Place(folder) as place,
        patch.object(saved_projection, "SAVE_EVERY", 7),
    ):
        define(place, *book, mode=mode)
        processes = [place.open(), place.open()]
        runs = [Walk(processes[0]).id]
        for process, run, move in script:
            if move[0] == "start":
                runs.append(Walk(processes[process], strict=move[1]).id)
            with suppress(waypost.Refused):
                make(processes[process], runs[run % len(runs)], move)

        overview, priors = Overview(), Priors()
        for record in processes[0].workspace.records():
            overview.fold([record])
            priors.fold([record])
        for live in (app.workspace for app in (*processes, place.open())):
            assert live.overview.rows(lambda o: o.runs) == overview.runs
            assert live.overview.rows(lambda o: o.totals) == overview.totals
            assert live.priors.rows(lambda p: p.trails) == priors.trails
            learned = live.priors.rows(lambda p: p.models)
            assert {n: m for n, m in learned.items() if m.cells} == priors.models
            for run_id in runs:
                assert live.runs.current(run_id).run == live.runs.history(run_id)[0].state


calls = st.one_of(
    st.tuples(
        st.just("get_next_step"),
        st.fixed_dictionaries(
            {"current_step": positions},
            optional={
                "result": results,
                "available_context": st.lists(st.sampled_from(["x", "approved"])),
                "note": st.just("Approved"),
                "request_id": st.sampled_from("pq"),
            },
        ),
    ),
    st.tuples(st.just("skip_step"), st.just({"reason": "The person approved"})),
    st.tuples(st.just("finish_run"), st.fixed_dictionaries({"outcome": outcomes})),
    st.tuples(st.sampled_from(["get_status", "get_adherence", "approve"]), st.just({})),
)
bot_calls = st.one_of(
    st.tuples(
        st.sampled_from(["b_tool", "b_one_tool", "b_two_tool", "b_one_a", "b_one_c", "b_two_a"]),
        st.just({"parameters": {"confirm": True, "approved": True, "new_run": True}}),
    ),
    st.tuples(
        st.just("b_close_current_action"),
        st.fixed_dictionaries({}, optional={"action": st.sampled_from("abc"), "result": results}),
    ),
)


@settings(max_examples=100)
@given(
    books,
    modes,
    st.booleans(),
    st.lists(st.one_of(calls, calls, bot_calls), min_size=8, max_size=40),
)
def test_no_tool_and_no_argument_passes_a_gate(book, mode, strict, script):
    with TemporaryDirectory() as folder, Place(folder) as place:
        book[2] |= {"approval": "required"}
        define(place, *book, mode=mode)
        place.define("b/bot_config.json", {"name": "b", "behaviors": ["one", "two"], "mode": mode})
        for behavior in ("one", "two"):
            actions = [{"name": "a"}, {"name": "b", "approval": "required"}, {"name": "c"}]
            place.define(
                f"b/behaviors/{behavior}/behavior.json", {"actions_workflow": {"actions": actions}}
            )
        (place.folder / "execution_settings.json").write_text('{"b.one.b": "skip"}')
        app = place.open()
        run_id = Walk(app, strict=strict, mcp_servers=[]).id
        toolbox, call = Toolbox(app), Call(app, Event(), print)
        for name, arguments in script:
            with suppress(waypost.WaypostError):
                toolbox.call(
                    call,
                    name,
                    arguments if name.startswith("b_") else arguments | {"run_id": run_id},
                )

        events = place.events()
        beyond = {"d", "e", "one.c", "two.a", "two.b", "two.c"}
        assert not beyond & {
            e.step for e in of_type(events, "ActionOpened", "ActionClosed", "StepSkipped")
        }
        assert not {"c", "one.b"} & {e.step for e in of_type(events, "StepSkipped")}
        assert not {"c", "one.b"} & {
            e.step for e in of_type(events, "ActionClosed") if e.result == "passed"
        }
        assert {e.outcome for e in of_type(events, "RunFinished", "OutcomeSet")} <= {
            "failure",
            "abandoned",
        }
