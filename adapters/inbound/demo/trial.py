"""An experiment in which the variant wins. The results are scripted, not a real agent's."""

from random import Random

from waypost.adapters.inbound.demo.stage import Agent, Stage, line
from waypost.domain.core.vocabulary import Outcome

CURRENT = """\
description: Upgrade a dependency.
steps:
  - {id: upgrade, prompt: Upgrade it and mend what breaks.}
"""
VARIANT = CURRENT.replace("steps:\n", "steps:\n  - {id: read, prompt: Read its changelog.}\n")
MAX_RUNS = 400


def prepare(stage: Stage) -> None:
    (stage.definitions / "upgrade.yml").write_text(CURRENT, "utf-8")
    (stage.project / "variant.yml").write_text(VARIANT, "utf-8")


async def try_an_edit(agent: Agent) -> None:
    stage, random = agent.stage, Random(0)
    stage.run("experiment", "start", "upgrade", "--variant", str(stage.project / "variant.yml"))
    line("agent", "is scripted to succeed 9 times in 10 with the changelog, and 3 without")
    with stage.app() as app:
        for n in range(MAX_RUNS):
            task = f"Upgrade dependency {n + 1}"
            reply = await agent.call(
                "select_workflow", workflow_id="upgrade", task=task, begin=True
            )
            chance = 0.9 if reply["step"]["id"] == "read" else 0.3
            while reply["status"] == "step":
                reply = await agent.close(reply["ticket"], cost_usd=0.05)
            outcome: Outcome = "success" if random.random() < chance else "failure"
            app.runs.finish(reply["run_id"], outcome, "Scripted", by="person")
            if app.experiments.verdict("upgrade") != "undecided":
                break
    stage.run("experiment", "show", "upgrade")
