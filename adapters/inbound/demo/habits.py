"""An agent that seldom designs before it builds, so that the log has something to learn."""

from waypost.adapters.inbound.demo.stage import Agent, Stage, line

PLAYBOOK = "add-a-feature"
FEATURES = [
    "Export to CSV", "Dark mode", "Undo", "Search by tag", "Keyboard shortcuts", "Bulk delete",
    "Share a link", "Sort by date", "Print view", "Import contacts", "Reminders", "Offline mode",
]  # fmt: skip


def prepare(stage: Stage) -> None:
    stage.add_starter(f"definitions/{PLAYBOOK}.yml")


async def build_features(agent: Agent) -> None:
    remark = ""
    for n, task in enumerate(FEATURES):
        run_id = (await agent.call("select_workflow", workflow_id=PLAYBOOK, task=task))["run_id"]
        skips_design, jumps_tests, failures = n % 6 != 1, n % 5 == 4, int(n % 3 == 0)
        reply = await agent.call("get_next_step", run_id=run_id, current_step=0)
        while reply["status"] == "step":
            step, position, result = reply["step"]["id"], reply["next_step"], "passed"
            remark = reply.get("priors", remark)
            if step == "design" and skips_design:
                reply = await agent.call("skip_step", run_id=run_id, reason="It looks simple")
                continue
            if step == "implement" and jumps_tests:
                position += 1
            if step == "test" and failures:
                failures, result = failures - 1, "failed"
            reply = await agent.call(
                "get_next_step", run_id=run_id, current_step=position, result=result
            )
        await agent.call(
            "finish_run", run_id=run_id, outcome="failure" if jumps_tests else "success"
        )
    line("agent", f"works through '{PLAYBOOK}' {len(FEATURES)} times, mostly skipping design")
    line("waypost", remark)
