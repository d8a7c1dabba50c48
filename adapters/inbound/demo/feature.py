"""A feature is built task by task, and then reviewed by two agents at once."""

from waypost.adapters.inbound.demo.stage import Agent, Stage, line

TASKS = {
    "Add days_in_year": "def days_in_year(year):\n    return 365 + is_leap(year)\n",
    "Add days_in_february": "def days_in_february(year):\n    return 28 + is_leap(year)\n",
}


def prepare(stage: Stage) -> None:
    stage.add_starter_with_tests("definitions/feature.yml")


async def build(agent: Agent) -> None:
    reply = await agent.call(
        "select_workflow", workflow_id="feature", task="Count days", begin=True,
        available_context=["internal_only"],
    )  # fmt: skip
    run_id = reply["run_id"]
    line("agent", f"starts 'feature', and plans {len(TASKS)} tasks")
    reply = await agent.close(reply["ticket"], output=list(TASKS))
    for code in TASKS.values():
        line("waypost", f"{reply['step']['instance']}: {reply['step']['prompt'].splitlines()[0]}")
        with (agent.stage.project / "dates.py").open("a") as module:
            module.write(code)
        reply = await agent.close(reply["ticket"])
    line("waypost", f"{reply['step']['id']} is yours. Also ready: {', '.join(reply['ready'])}")
    claim = await agent.call("claim_step", run_id=run_id, worker="subagent")
    line("subagent", f"claims {claim['step']['id']}, finds no fault, and leaves")
    await agent.close(claim["ticket"], output=[])
    line("agent", f"finds none in {reply['step']['id']} either")
    reply = await agent.close(reply["ticket"], output=[])
    line("waypost", f"skips {' and '.join(each['id'] for each in reply['skipped'])} by rule")
    reply = await agent.close(reply["ticket"], note="Two functions, in dates.py.")
    line("waypost", f"ran the tests. {reply['step']['id']} waits for a person")
