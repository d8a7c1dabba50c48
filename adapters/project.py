"""An open project: its store, and the adapters that all of its callers share.

This and `bootstrap.py` are the composition root. Each part is imported and built when first used.
"""

from __future__ import annotations

from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from waypost.adapters.outbound.store.opening import open_store
from waypost.adapters.settings import Settings
from waypost.application.workspace import Workspace

if TYPE_CHECKING:
    from waypost.adapters.outbound.driven.roster import Roster
    from waypost.adapters.outbound.processes.runner import ProcessRunner
    from waypost.application.dialogues.handlers import Handlers
    from waypost.application.driving.worktrees import Worktrees
    from waypost.application.evidence.work_folders import WorkFolders
    from waypost.application.notices.service import Notices
    from waypost.application.ports import Library
    from waypost.application.routines.ports import Bridge
    from waypost.application.routines.runner import Runner
    from waypost.application.runs.detail import RunDetails
    from waypost.application.workflows.ports import Shell
    from waypost.application.workflows.scheduler import Scheduler


class Project:
    def __init__(self, settings: Settings, create: bool = True, light: bool = False) -> None:
        """Without `create`, a store that does not exist reads as empty and is not made.

        `light` is for a process that lives for one call and decides no command. It then imports
        neither the eventsourcing library nor what reads definitions.
        """
        self.settings = settings
        self.folder = Path(settings.project)
        self.closing = ExitStack()
        self.store = store = open_store(settings.store, self.folder, create, light)
        self.closing.callback(store.close)
        self.workspace = Workspace(
            store.log,
            store.projection_store,
            store.keys,
            self._library,
            partial(datetime.now, UTC),
            settings.limits,
            self._work_folders,
            settings.mode,
        )
        if not light:
            _ = self.workspace.library  # build it now, before the project's location can change

    def _library(self) -> Library:
        from waypost.adapters.outbound.formats.library import FileLibrary

        return FileLibrary(self.settings.definitions, self.settings.limits, self.settings.home)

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
