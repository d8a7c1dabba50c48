"""The composition root: the one place where ports meet adapters.

Each part is imported and built when first used, so a command pays only for what it touches.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from waypost.adapters.outbound.formats.library import FileLibrary
from waypost.adapters.outbound.processes import mark
from waypost.adapters.outbound.store.opening import open_store
from waypost.adapters.settings import Settings
from waypost.application.caller import Caller
from waypost.application.workspace import Workspace
from waypost.domain.core.vocabulary import Channel, Kind

if TYPE_CHECKING:
    from waypost.adapters.outbound.driven.roster import Roster
    from waypost.adapters.outbound.processes.runner import ProcessRunner
    from waypost.application.analytics.forecasts import Forecast
    from waypost.application.analytics.statistics import Statistics
    from waypost.application.approvals.service import Approvals
    from waypost.application.bots.service import Bots
    from waypost.application.dialogues.handlers import Handlers
    from waypost.application.dialogues.service import Dialogues
    from waypost.application.driving.service import Driving
    from waypost.application.driving.worktrees import Worktrees
    from waypost.application.eventstore.subscription import VerifiedSubscription
    from waypost.application.evidence.attesting import Attester
    from waypost.application.evidence.commits import CommitChecker
    from waypost.application.evidence.work_folders import WorkFolders
    from waypost.application.experiments.batch import Batches
    from waypost.application.experiments.service import Experiments
    from waypost.application.guidance.service import Guidance
    from waypost.application.notices.service import Notices
    from waypost.application.playbooks.service import Playbooks
    from waypost.application.routines.ports import Bridge
    from waypost.application.routines.runner import Runner
    from waypost.application.routines.service import Routines
    from waypost.application.runs.detail import RunDetails
    from waypost.application.runs.status import KindService, RunService
    from waypost.application.workflows.ports import Shell
    from waypost.application.workflows.scheduler import Scheduler

_SERVICES: dict[Kind, str] = {
    "bot": "bots",
    "playbook": "playbooks",
    "catalog": "guidance",
    "dialogue": "dialogues",
    "routine": "routines",
}


class Project:
    """An open project: what all of its callers share."""

    def __init__(self, settings: Settings, create: bool = True, for_hook: bool = False) -> None:
        self.settings = settings
        self.folder = Path(settings.project)
        self.closing = ExitStack()
        self.store = store = open_store(settings.store, self.folder, create, for_hook)
        self.closing.callback(store.close)
        self.workspace = Workspace(
            store.log,
            store.projection_store,
            store.keys,
            FileLibrary(settings.definitions, settings.limits, settings.home),
            partial(datetime.now, UTC),
            settings.limits,
            self._work_folders,
            settings.mode,
        )

    def _work_folders(self) -> WorkFolders:
        from waypost.adapters.outbound.git.trees import GitTrees
        from waypost.application.evidence.work_folders import WorkFolders

        return WorkFolders(str(self.folder), GitTrees(self.settings.store), self._worktrees)

    def _worktrees(self) -> Worktrees:
        from waypost.adapters.outbound.git.worktrees import GitWorktrees

        return GitWorktrees(str(self.folder), self.settings.store)

    @cached_property
    def processes(self) -> ProcessRunner:
        from waypost.adapters.outbound.processes.runner import ProcessRunner

        processes = ProcessRunner()
        self.closing.callback(processes.close)
        return processes

    @cached_property
    def scheduler(self) -> Scheduler:
        from waypost.application.workflows.scheduler import Scheduler

        return Scheduler(self.workspace, self.shell(self.settings.allow_verify))

    def shell(self, allows_commands: bool) -> Shell:
        from waypost.adapters.outbound.jobs.shell import ProjectShell

        shell = ProjectShell(self.folder, allows_commands, self.settings.limits, self.processes)
        self.closing.callback(shell.close)
        return shell

    @cached_property
    def notices(self) -> Notices:
        from waypost.adapters.outbound.notices.receiver import AppriseReceiver
        from waypost.application.notices.service import Notices

        given, salt = self.settings, self.store.log.store_id
        urls = dict.fromkeys(given.notify if AppriseReceiver.is_installed() else ())
        receivers = [AppriseReceiver(url, n, salt) for n, url in enumerate(urls, 1)]
        memos = self.store.memos
        return Notices(self.workspace, memos, receivers, given.notify_on, given.console_url)

    @cached_property
    def details(self) -> RunDetails:
        from waypost.application.runs.detail import RunDetails

        return RunDetails(self.workspace)

    @cached_property
    def agents(self) -> Roster:
        from waypost.adapters.outbound.driven.roster import Roster

        return Roster(self.settings, self.processes)

    @cached_property
    def handlers(self) -> Handlers:
        from waypost.adapters.outbound.handlers import load_handlers

        return load_handlers(self.settings.handlers, self.folder)

    @cached_property
    def bridge(self) -> Bridge | None:
        if not self.settings.bridge:
            return None
        from waypost.adapters.outbound.bridge.exchange import FileBridge
        from waypost.adapters.outbound.bridge.mailbox import Mailbox

        mailbox = Mailbox.of(Path(self.settings.bridge), self.settings)
        return FileBridge(mailbox, self.settings.bridge_request_ids)

    @cached_property
    def runner(self) -> Runner:
        from waypost.adapters.outbound.bridge.leases import FileLeases
        from waypost.application.routines.runner import Runner

        runner = Runner(self.workspace.runs, FileLeases(self.settings))
        self.closing.callback(runner.close)
        return runner


class App:
    """A project as one caller sees it. The server, the CLI and the Python API all use this."""

    def __init__(self, project: Project, caller: Caller) -> None:
        self.project = project
        self.settings = project.settings
        self.workspace = project.workspace
        self.caller = caller

    @cached_property
    def playbooks(self) -> Playbooks:
        from waypost.application.playbooks.service import Playbooks

        return Playbooks(self.workspace, self.caller, self.project.scheduler)

    @cached_property
    def driving(self) -> Driving:
        from waypost.application.driving.service import Driving

        return Driving(self.workspace, self.caller, self.project.shell(True), self.project.agents)

    @cached_property
    def bots(self) -> Bots:
        from waypost.adapters.outbound.formats.bots.state_files import ProjectBotFiles
        from waypost.application.bots.service import Bots

        files = ProjectBotFiles(self.project.folder, self.settings.limits)
        return Bots(self.workspace, self.caller, self.project.scheduler, files)

    @cached_property
    def guidance(self) -> Guidance:
        from waypost.application.guidance.service import Guidance

        return Guidance(self.workspace, self.caller)

    @cached_property
    def dialogues(self) -> Dialogues:
        from waypost.application.dialogues.service import Dialogues

        return Dialogues(self.workspace, self.caller, self.project.handlers)

    @cached_property
    def routines(self) -> Routines:
        from waypost.adapters.outbound.formats.routines.writing import RoutineWriter
        from waypost.application.routines.service import Routines

        project, files = self.project, RoutineWriter(self.settings.definitions)
        return Routines(self.workspace, self.caller, project.bridge, project.runner, files)

    @cached_property
    def runs(self) -> RunService:
        from waypost.application.runs.status import RunService

        return RunService(self.workspace, self.caller, self._service, self._touch)

    @cached_property
    def statistics(self) -> Statistics:
        from waypost.application.analytics.statistics import Statistics

        return Statistics(self.workspace)

    @cached_property
    def approvals(self) -> Approvals:
        from waypost.application.approvals.service import Approvals

        return Approvals(self.workspace, self.caller)

    @cached_property
    def attestations(self) -> Attester:
        from waypost.adapters.outbound.attestations import AttestationFolder
        from waypost.adapters.outbound.signatures import SshSignatures
        from waypost.application.evidence.attesting import Attester

        return Attester(self.workspace, self.caller, AttestationFolder(), SshSignatures())

    @cached_property
    def commits(self) -> CommitChecker:
        from waypost.adapters.outbound.git.definitions import GitDefinitions
        from waypost.adapters.outbound.git.revisions import GitRevisions
        from waypost.adapters.outbound.signatures import SshSignatures
        from waypost.application.evidence.commits import CommitChecker

        revisions = GitRevisions(self.settings.store)
        definitions = GitDefinitions(self.settings, revisions)
        return CommitChecker(self.workspace, revisions, definitions, SshSignatures())

    @cached_property
    def experiments(self) -> Experiments:
        from waypost.adapters.outbound.formats.playbook_files import ProjectPlaybookFiles
        from waypost.application.experiments.service import Experiments

        return Experiments(self.workspace, self.caller, ProjectPlaybookFiles(self.settings))

    @cached_property
    def batches(self) -> Batches:
        from waypost.adapters.outbound.git.revisions import GitRevisions
        from waypost.application.experiments.batch import Batches

        revisions = GitRevisions(self.settings.store)
        return Batches(self.workspace, self.caller, self.experiments, self.driving, revisions)

    def priors(self, definition: str, after: Sequence[str] = ()) -> Forecast:
        from waypost.application.analytics.forecasts import forecast

        return forecast(self.workspace, definition, after)

    def subscribe(self, after: int = 0) -> VerifiedSubscription:
        """Follow the log from a position: each record with its tracking position, for ever."""
        from waypost.application.eventstore.subscription import VerifiedSubscription

        return VerifiedSubscription(self.workspace.application, self.workspace.log, after)

    def close(self) -> None:
        self.project.closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _touch(self, run_id: str) -> None:
        if self.workspace.runs.definition_of(run_id).kind == "playbook":
            self.playbooks.touch(run_id)

    def _service(self, kind: Kind) -> KindService:
        service: KindService = getattr(self, _SERVICES[kind])
        return service


def open_app(settings: Settings, channel: Channel, create: bool = True) -> App:
    """Without `create`, a store that does not exist reads as empty and is not made."""
    project = Project(settings, create, channel == "hook")
    driven = "" if channel == "hook" else mark.own() or _driven_from_afar(project)
    return App(project, Caller(settings.actor, channel, read_only=bool(driven), driven=driven))


def _driven_from_afar(project: Project) -> str:
    """An ancestor's mark counts only in its own project, so that an agent can test another."""
    marked = mark.inherited()
    if not (run_id := marked.get(mark.RUN, "")):
        return ""
    is_inside = project.folder.is_relative_to(marked.get(mark.PROJECT, run_id))
    return run_id if is_inside or project.workspace.runs.exists(run_id) else ""
