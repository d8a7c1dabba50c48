"""Wiring each use case to its adapters, for one caller of a project.

Each part is imported and built when first used, so a command pays only for what it touches.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from waypost.adapters.outbound.processes import mark
from waypost.adapters.project import Project
from waypost.adapters.settings import Settings
from waypost.application.caller import Caller
from waypost.domain.core.vocabulary import Channel, Kind

if TYPE_CHECKING:
    from waypost.application.analytics.forecasts import Forecast
    from waypost.application.analytics.statistics import Statistics
    from waypost.application.approvals.service import Approvals
    from waypost.application.bots.service import Bots
    from waypost.application.dialogues.service import Dialogues
    from waypost.application.driving.service import Driving
    from waypost.application.eventstore.subscription import VerifiedSubscription
    from waypost.application.evidence.attesting import Attester
    from waypost.application.evidence.commits import CommitChecker
    from waypost.application.experiments.batch import Batches
    from waypost.application.experiments.service import Experiments
    from waypost.application.guidance.service import Guidance
    from waypost.application.playbooks.service import Playbooks
    from waypost.application.routines.service import Routines
    from waypost.application.runs.status import KindService, RunService

_SERVICES: dict[Kind, str] = {
    "bot": "bots",
    "playbook": "playbooks",
    "catalog": "guidance",
    "dialogue": "dialogues",
    "routine": "routines",
}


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
        """Follow the log from a position without end, yielding each record and its position."""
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


def open_app(settings: Settings, channel: Channel, create: bool = True, light: bool = False) -> App:
    """`create` and `light` are as for a `Project`."""
    project = Project(settings, create, light)
    driven = mark.own() or _driven_from_afar(project)
    return App(project, Caller(settings.actor, channel, read_only=bool(driven), driven=driven))


def _driven_from_afar(project: Project) -> str:
    """Return the driven run that a parent process's mark names, or an empty string.

    The mark counts only in its own project, so that a driven agent can test another project.
    """
    marked = mark.inherited()
    if not (run_id := marked.get(mark.RUN, "")):
        return ""
    is_inside = project.folder.is_relative_to(marked.get(mark.PROJECT, run_id))
    return run_id if is_inside or project.workspace.log.last_event(run_id) else ""
