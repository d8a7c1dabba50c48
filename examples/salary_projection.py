"""An agent with three tools projects a salary, and its trace is written as Markdown.

python examples/salary_projection.py            # offline, with a scripted model
python examples/salary_projection.py --claude   # with the `claude` program
"""

import asyncio
import json
import sys
from pathlib import Path

from waypost import ActionCatalog, ActionType, ClaudeProvider, Engine, ScriptedProvider, Trace

TASK = "I earn 64,000 as an analyst. What will that be worth in 5 years, at 2.5% inflation?"

CATALOG = ActionCatalog(
    [
        ActionType("research", "Find a missing figure.", ["calculate"], ["typical_raise"]),
        ActionType(
            "calculate", "Work out one number.", ["calculate", "check"], ["grow", "deflate"]
        ),
        ActionType("check", "See whether the result is plausible.", ["calculate", "done"]),
        ActionType("done", "Give the answer."),
    ],
    name="salary",
)


async def typical_raise(role: str) -> float:
    """The yearly raise for a role, in percent. These figures are made up."""
    return {"analyst": 4.0, "engineer": 4.5, "teacher": 2.8}[role]


def grow(amount: float, percent: float, years: int) -> int:
    """An amount after yearly growth."""
    return round(amount * (1 + percent / 100) ** years)


def deflate(amount: float, percent: float, years: int) -> int:
    """A future amount in today's money."""
    return round(amount / (1 + percent / 100) ** years)


def turn(action_type: str, response: str, tool: str = "none", **arguments: object) -> str:
    said = {"action_type": action_type, "response": response}
    return json.dumps(said | {"tool_name": tool, "tool_args": arguments})


SCRIPT = [
    turn("research", "I need the usual raise.", "typical_raise", role="analyst"),
    turn("calculate", "Five years at 4%.", "grow", amount=64_000, percent=4, years=5),
    turn("calculate", "Now in today's money.", "deflate", amount=77_866, percent=2.5, years=5),
    turn("done", "About 77,866, which is 68,822 in today's money."),
]


def as_markdown(trace: Trace) -> str:
    lines = [f"# {trace.task}", "", f"Run `{trace.run_id}`, {trace.turn_count} turns.", ""]
    for number, step in enumerate(trace.steps, 1):
        lines.append(f"{number}. **{step.action_type}**: {step.response[:200]}")
        if step.tool_name:
            lines.append(f"   - `{step.tool_name}({step.tool_args})` gave `{step.tool_result}`")
        if not step.followed_recommendation:
            lines.append(f"   - Recommended instead: {', '.join(step.recommendation)}")
    lines += ["", f"Adherence: {trace.adherence_rate():.0%}", ""]
    lines += ["| Type | Count | Followed by | Cost | Time |", "|---|---|---|---|---|"]
    for name, spend in trace.cost.per_action_type.items():
        then = ", ".join(f"{to} ({n})" for to, n in trace.transition_matrix().get(name, {}).items())
        cost = "unknown" if spend.cost_usd is None else f"${spend.cost_usd:.4f}"
        lines.append(f"| {name} | {spend.calls} | {then} | {cost} | {spend.duration_ms:.0f} ms |")
    return "\n".join(lines) + "\n"


async def main() -> None:
    engine = Engine(CATALOG)
    for tool in (typical_raise, grow, deflate):
        engine.register_tool(tool.__name__, tool)
    llm = ClaudeProvider() if "--claude" in sys.argv else ScriptedProvider(SCRIPT)
    trace = await engine.run(TASK, llm, max_turns=10)
    Path("TRACE.md").write_text(as_markdown(trace), "utf-8")
    print(trace.steps[-1].response, "The trace is in TRACE.md.")


if __name__ == "__main__":
    asyncio.run(main())
