"""A catalog, a dialogue and a routine, briefly: they land in the same log as the playbooks."""

import subprocess
import sys

from waypost.adapters.inbound.demo.stage import Agent, Stage, line

TURNS: list[tuple[str, dict[str, object]]] = [
    ("Claim 40 for meals", {"type": "claim_expense", "slots": {"category": "meals", "amount": 40}}),
    ("Sorry, it was 45", {"type": "correct_slot", "slot": "amount", "new_value": 45}),
    ("Yes", {"type": "affirm"}),
]


def prepare(stage: Stage) -> None:
    for starter in (
        "definitions/investigate.yml",
        "definitions/expenses.yml",
        "simulation/help-the-cook.yml",
    ):
        stage.add_starter(starter)
    stage.serving += ["--handlers=waypost.adapters.starters.expenses", "--bridge=game"]


async def investigate(agent: Agent) -> None:
    run_id = (
        await agent.call("start_guided_run", catalog="investigate", task="Why is checkout slow?")
    )["run_id"]
    steps = ["frame", "gather", "hypothesize", "conclude", "done"]
    replies = [await agent.call("report_action", run_id=run_id, action_type=step) for step in steps]
    strayed = next(n for n, reply in enumerate(replies) if reply["followed"] is False)
    advised = replies[strayed - 1]["recommended"][0]
    line("agent", f"names its own steps from a catalog: {', '.join(steps)}")
    line(
        "waypost",
        f"records that it took {steps[strayed]} when {advised} was recommended",
    )


async def converse(agent: Agent) -> None:
    for said, command in TURNS:
        reply = await agent.call("dialogue_turn", conversation_id="demo", commands=[command])
        line("user", f'"{said}"')
        line("waypost", " ".join(reply["messages"]))


async def cook(agent: Agent) -> None:
    simulate = [sys.executable, "-m", "waypost", "simulate", "game"]
    with subprocess.Popen(
        simulate, cwd=agent.stage.project, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as game:
        try:
            assert game.stderr
            game.stderr.readline()  # it says when it is ready
            report = await agent.call("execute_routine", routine="help-the-cook")
        finally:
            game.terminate()
    line("agent", "runs the routine 'help-the-cook' against a simulated game")
    line(
        "waypost",
        f"{report['completed_steps']} of {report['total_steps']} steps done",
    )
