"""`waypost run` for a playbook: starting a run, or resuming one, and driving it."""

from collections.abc import Mapping
from threading import Event

from msgspec import Struct
from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.driving.agents import Agents
from waypost.application.driving.audience import Audience
from waypost.application.driving.drive import Drive, Terms
from waypost.application.driving.driver import Driver
from waypost.application.driving.folders import slug
from waypost.application.driving.report import Report
from waypost.application.eventstore import run_ids
from waypost.application.experiments.drawing import drawn
from waypost.application.playbooks.arguments import as_stored
from waypost.application.wording import storable
from waypost.application.workflows.jobs import Jobs
from waypost.application.workflows.ports import Shell
from waypost.application.workspace import Workspace
from waypost.domain.code import Untied
from waypost.domain.core.errors import Refused
from waypost.domain.workflow.commands import Select
from waypost.domain.workflow.events import Setting
from waypost.domain.workflow.process import Process


class Listed(Struct, frozen=True):
    """A run of one of an experiment's listed tasks."""

    run_id: str
    commit: str


class Driving:
    """Starts and drives runs. `shell` must allow commands: naming a playbook permits its
    commands."""

    def __init__(self, workspace: Workspace, caller: Caller, shell: Shell, agents: Agents) -> None:
        self._workspace = workspace
        self._caller = caller
        self._shell = shell
        self._agents = agents

    def start(
        self,
        name: str,
        task: str,
        inputs: Mapping[str, object],
        agent: str,
        worktree: bool,
        listed: Listed | None = None,
    ) -> str:
        """Start a run. Anything known to be missing is refused before the run is created."""
        workspace, limits = self._workspace, self._workspace.limits
        run_id = listed.run_id if listed else run_ids.random_id()
        given = {k: as_stored(k, v) for k, v in inputs.items()}
        process, draw = drawn(workspace, name, run_id)
        draw = draw and replace(draw, is_listed=bool(listed))
        self.require_agents(process, agent)
        if worktree:
            self._require_commit()
        select = Select(
            inputs=given,
            setting=Setting(run_id, self._shell.run_dir(run_id), limits.items, limits.output_bytes),
            branch=f"waypost/{slug(process.name)}-{run_id[:8]}" if worktree else "",
            commit=listed.commit if listed else "",
        )
        mode = workspace.mode_for(process)
        workspace.runs.start(
            process, select, self._caller, mode=mode, task=storable(task), run_id=run_id, draw=draw
        )
        self._shell.make_run_dir(select.setting.run_dir)
        return run_id

    def require_agents(self, process: Process, default: str) -> None:
        prompts = (node for node in process.nodes.values() if not node.step.action)
        for name in dict.fromkeys(node.agent or default for node in prompts):
            self._agents.get(name)

    def drive(
        self, run_id: str, terms: Terms, audience: Audience, interrupted: Event, resumed: bool
    ) -> Report:
        workspace = self._workspace
        self._caller.require_undriven()
        run_id = workspace.runs.resolve_as(run_id, "playbook")
        if workspace.runs.current(run_id).run.rules == 1:
            raise Refused("Run too old", "This run began before runs could be driven.")
        drive = Drive(
            run_id, terms, workspace, self._caller, self._shell, Jobs(workspace, self._shell),
            self._agents, workspace.work_folders.worktrees, audience, interrupted,
        )  # fmt: skip
        return Driver(drive).run(resumed)

    def _require_commit(self) -> None:
        _, code = self._workspace.work_folders.at_start(self._caller)
        if isinstance(code, Untied):
            raise Refused("No repository", f"--worktree needs git. {code.reason}")
        if code.commit is None:
            message = "A worktree starts from a commit, and there is none yet. Commit first."
            raise Refused("No commit", message)
