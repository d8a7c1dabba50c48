"""What all parts of one driver share."""

from dataclasses import dataclass
from threading import Event

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.driving.agents import Agents, Permissions
from waypost.application.driving.audience import Audience
from waypost.application.driving.worktrees import Worktrees
from waypost.application.runs.update import RunUpdate
from waypost.application.workflows.jobs import Jobs
from waypost.application.workflows.ports import Shell
from waypost.application.workspace import Workspace
from waypost.domain.core.run import Command
from waypost.domain.workflow.state import Workflow


class Terms(Struct, frozen=True):
    """A driver's options, from the command line and the project's settings."""

    agent: str
    jobs: int
    max_cost: float | None
    wait: bool
    permissions: Permissions
    copy: tuple[str, ...]
    setup: str
    tool_details: bool


@dataclass(frozen=True)
class Drive:
    run_id: str
    terms: Terms
    workspace: Workspace
    caller: Caller
    shell: Shell
    jobs: Jobs
    agents: Agents
    worktrees: Worktrees
    audience: Audience
    interrupted: Event
    """A signal handler may set this, so it is polled and never waited on."""

    def current(self) -> RunUpdate[Workflow]:
        return self.workspace.runs.current(self.run_id)

    def execute(self, command: Command) -> RunUpdate[Workflow]:
        return self.workspace.runs.execute(self.run_id, command, self.caller)
