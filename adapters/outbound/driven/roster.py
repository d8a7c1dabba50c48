"""The agents that a project can drive: its own entries, and the built-in ones."""

import os
from pathlib import Path
from shutil import which

from waypost.adapters.outbound.driven.acp_agent import AcpAgent
from waypost.adapters.outbound.driven.built_in import BUILT_IN, Way
from waypost.adapters.outbound.driven.command_agent import CommandAgent, Reader
from waypost.adapters.outbound.driven.launch import Launch
from waypost.adapters.outbound.driven.priced import PricedAgent
from waypost.adapters.outbound.processes import mark
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.adapters.settings import HOME, AgentEntry, Settings
from waypost.application.driving.agents import Agent, Assignment
from waypost.domain.core.errors import NotFound

_CONFIG = f"{HOME}/config.toml"


class Roster:
    def __init__(self, settings: Settings, processes: ProcessRunner) -> None:
        self._settings = settings
        self._processes = processes

    def names(self) -> list[str]:
        """The configured agents, and then the built-in ones that are installed."""
        return list(dict.fromkeys([*self._settings.agents, *filter(which, BUILT_IN)]))

    def default(self) -> str:
        if name := self._settings.agent:
            return name
        match list(self._settings.agents) or self.names():
            case [only]:
                return only
            case []:
                raise NotFound(
                    "No agent",
                    f"No agent was found. Install one of {', '.join(BUILT_IN)}, or add an "
                    f"[agents.NAME] entry to {_CONFIG}.",
                )
        raise NotFound(
            "No agent",
            f"Choose an agent with --agent, or set `agent` in {_CONFIG}: "
            f"{', '.join(self.names())}.",
        )

    def program(self, name: str) -> str:
        """The program's absolute path. A relative one is from the project, even in a worktree."""
        entry = self._entry(name)
        given = (entry.command or entry.acp or [entry.base or name])[0]
        path = os.path.expanduser(given)  # noqa: PTH111 - pathlib's raises on an unknown ~name
        if Path(path).name != path:
            path = str(Path(self._settings.project, path))
        if "\0" not in path and (found := which(path, path=entry.env.get("PATH"))):
            return str(Path(found).absolute())
        raise NotFound(
            "No agent", f"The agent '{name}' needs the program {given}, which was not found."
        )

    def get(self, name: str = "") -> Agent:
        name = name or self.default()
        entry, program = self._entry(name), self.program(name)
        own = Launch(entry.command or entry.acp or ())
        way = Way(lambda _: own, Reader if entry.command else None)
        way = way if own.line else BUILT_IN[entry.base or name]

        def launch(assignment: Assignment) -> Launch:
            usual = way.launch(assignment)
            env = {**usual.env, **entry.env, mark.PROJECT: self._settings.project}
            return Launch([program, *usual.line[1:], *entry.args], env)

        agent: Agent = AcpAgent(name, launch, self._processes)
        if way.reader:
            agent = CommandAgent(name, launch, way.reader, self._processes)
        return PricedAgent(agent, entry.model) if entry.model else agent

    def _entry(self, name: str) -> AgentEntry:
        entry = self._settings.agents.get(name, AgentEntry())
        if entry.command or entry.acp or (entry.base or name) in BUILT_IN:
            return entry
        if name in self._settings.agents:
            raise NotFound(
                "No agent",
                f"[agents.{name}] in {_CONFIG} needs a `command`, an `acp`, or a `base` that is "
                f"one of {', '.join(BUILT_IN)}.",
            )
        known = ", ".join(dict.fromkeys([*self._settings.agents, *BUILT_IN]))
        raise NotFound("No agent", f"There is no agent '{name}'. There are: {known}.")
