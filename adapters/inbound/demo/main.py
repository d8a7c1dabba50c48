"""`waypost demo`: a scripted agent, the real server and a real MCP client."""

from waypost.adapters.inbound.cli.output import say
from waypost.adapters.inbound.demo import bug, feature, habits, history, inbox, other_kinds, trial
from waypost.adapters.inbound.demo.stage import Stage, act


async def play(stage: Stage, for_console: bool = False) -> None:
    say("The agent here is a script, not a model. The server, the client and the log are real.")
    for scene in (bug, feature, habits, other_kinds, trial):
        scene.prepare(stage)
    if for_console:
        history.write(stage)

    act("A false claim of success")
    async with stage.server() as agent:
        run_id = await bug.claim_too_early(agent)
        act("The server is killed mid-run")
        agent.kill_server()
    async with stage.server() as agent:
        await bug.resume_and_fix(agent)
        act("A loop over tasks, and parallel reviews")
        await feature.build(agent)
        act("A catalog, a dialogue and a routine")
        await other_kinds.investigate(agent)
        await other_kinds.converse(agent)
        await other_kinds.cook(agent)
        act("Twelve more runs, by an agent with habits")
        await habits.build_features(agent)

    act("What the log says")
    stage.run("log", run_id[:8])
    stage.run("stats", habits.PLAYBOOK)
    stage.run("priors", habits.PLAYBOOK, "--after", "clarify")
    act("Does an edit help? A scripted trial")
    async with stage.server() as agent:
        await trial.try_an_edit(agent)
    if for_console:
        act("The console, with three made-up weeks of history and two runs that wait for you")
        inbox.leave_waiting(stage)
    say("To use it in a project of your own: waypost init --client claude", "bold")
