"""The checks of `waypost doctor` on the agents that `waypost run` would drive."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from tempfile import TemporaryDirectory
from threading import Event

from waypost.adapters.inbound.setup.check import Check
from waypost.adapters.outbound.driven.acp_agent import AcpAgent
from waypost.adapters.outbound.driven.roster import Roster
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.adapters.settings import Settings
from waypost.application.driving.agents import Assignment, Turn
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import NotFound
from waypost.domain.workflow.process import Process

GREETING_SECONDS = 30


def check_agents(settings: Settings, definitions: Sequence[Definition]) -> Iterator[Check]:
    """Check the agents. Only those that the project names are started, and no model is called."""
    nodes = (n for d in definitions if isinstance(d, Process) for n in d.nodes.values())
    named = [settings.agent, *settings.agents, *(node.step.agent for node in nodes)]
    with closing(ProcessRunner()) as processes:
        roster = Roster(settings, processes)
        for name in dict.fromkeys(filter(None, [*named, *roster.names()])):
            yield _check(roster, name, settings, greet=name in named)
        try:
            roster.default()
        except NotFound as error:
            yield Check("ok", "Agents", f"Only `waypost run` needs one. {error.message}")


def _check(roster: Roster, name: str, settings: Settings, greet: bool) -> Check:
    subject = f"Agent {name}"
    try:
        agent, program = roster.get(name), roster.program(name)
    except NotFound as error:
        return Check("error", subject, error.message, "Install it, or correct its entry.")
    if caveat := agent.caveat(settings.permissions):
        return Check("warning", subject, caveat, "Tighten the agent's own settings too.")
    if not isinstance(agent, AcpAgent):
        return Check("ok", subject, f"{program} is installed. Its login was not checked.")
    if not greet:
        how = f"`waypost doctor --agent {name}` starts it"
        return Check("ok", subject, f"{program} is installed. {how}.")
    with TemporaryDirectory() as scratch:
        greeting = Assignment("doctor", "", 0, "", settings.project, scratch, GREETING_SECONDS)
        turn = agent.work(greeting, _Deaf(), Event())
    if turn.ending == "answered":
        return Check("ok", subject, f"{program} opened a session. No model was called.")
    why = turn.text or f"It opened no session within {GREETING_SECONDS} seconds."
    return Check("error", subject, why, "Start it by hand in this project, and log in.")


class _Deaf:
    def doing(self, activity: str) -> None: ...

    def used(self, tool: str, failed: bool, detail: str) -> None: ...

    def follow_up(self, turn: Turn) -> None: ...
