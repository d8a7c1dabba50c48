"""What all callers of one project share: its log, its projections and its definitions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from waypost.application.eventstore import codec, paging
from waypost.application.eventstore.definitions import DefinitionRepository
from waypost.application.eventstore.ports import Keys, Notification, ProjectionStore, Recorder
from waypost.application.eventstore.saved_projection import SavedProjection
from waypost.application.runs.open_runs import OpenRuns
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.core.limits import Limits
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Kind, Mode, stricter
from waypost.projections.runs.overview import Overview

if TYPE_CHECKING:
    from waypost.application.eventstore.application import WaypostApplication
    from waypost.application.evidence.work_folders import WorkFolders
    from waypost.application.ports import Library
    from waypost.application.runs.handler import Runs
    from waypost.projections.priors.projection import Priors
    from waypost.projections.runs.index import Index

D = TypeVar("D", bound=Definition)


class Workspace:
    def __init__(
        self,
        log: Recorder,
        projection_store: ProjectionStore,
        keys: Keys,
        library: Callable[[], Library],
        clock: Callable[[], datetime],
        limits: Limits,
        work_folders: Callable[[], WorkFolders],
        mode: Mode | None = None,
    ) -> None:
        self.log = log
        self.projection_store = projection_store
        self.keys = keys
        self._library = library
        self.clock = clock
        self.limits = limits
        self.mode = mode
        self._work_folders = work_folders
        self.overview = SavedProjection(
            "overview", Overview.VERSION, Overview, log, projection_store
        )
        self.pinned = DefinitionRepository(log)

    @cached_property
    def application(self) -> WaypostApplication:
        """The eventsourcing application. It is built on first use, so a hook never imports the
        library."""
        from waypost.application.eventstore.application import WaypostApplication

        return WaypostApplication(self.log, self.pinned, self.notice)

    @cached_property
    def priors(self) -> SavedProjection[Priors]:
        from waypost.projections.priors.projection import Priors

        return SavedProjection("priors", Priors.VERSION, Priors, self.log, self.projection_store)

    @cached_property
    def index(self) -> SavedProjection[Index]:
        from waypost.projections.runs.index import Index

        return SavedProjection("index", Index.VERSION, Index, self.log, self.projection_store)

    @cached_property
    def library(self) -> Library:
        return self._library()

    @cached_property
    def work_folders(self) -> WorkFolders:
        return self._work_folders()

    @cached_property
    def runs(self) -> Runs:
        from waypost.application.runs.handler import Runs

        return Runs(self.application, self.log, self.pinned, self.clock, self.work_folders)

    def notice(self, records: list[Record]) -> None:
        self.overview.notice(records)
        self.priors.notice(records)

    def definition(self, name: str, kind: Kind, shape: type[D], request_id: str | None = None) -> D:
        """A definition as it now stands on disk, or as it stood if `request_id` started a run."""
        pinned = self.runs.started_by(request_id) if request_id else None
        is_repeat = pinned and (pinned.name, pinned.kind) == (name, kind)
        definition = pinned if is_repeat else self.library.get(name)
        if isinstance(definition, shape) and definition.kind == kind:
            return definition
        survey = self.library.survey()
        names = [name for name, found in survey.found.items() if found.definition.kind == kind]
        message = f"There is no {kind} named '{name}'. Known: {', '.join(names[:50]) or 'none'}."
        if broken := [problem for problem in survey.problems if problem.severity == "error"]:
            first = next((problem for problem in broken if name in problem.path), broken[0])
            message += f" A file could not be read: {first.path}:{first.line}: {first.message}"
        raise NotFound(f"Unknown {kind}", message)

    def definitions(self, kind: Kind, shape: type[D]) -> list[D]:
        found = [found.definition for found in self.library.survey().found.values()]
        return [d for d in found if isinstance(d, shape) and d.kind == kind]

    def mode_for(self, definition: Definition, asked: Mode | str | None = None) -> Mode:
        """The mode of the project or the definition, which a caller may tighten but not loosen."""
        owners = self.mode or definition.mode or Mode.ADVISE
        if asked and asked not in list(Mode):
            raise InvalidInput("Unknown mode", f"'{asked}' is none of {', '.join(Mode)}.")
        return stricter(owners, Mode(asked)) if asked else owners

    def open_runs(self, definition: str | None = None) -> OpenRuns:
        return OpenRuns.of(self.overview, definition)

    def run_of_request(self, request_id: str | None) -> str | None:
        return self.overview.read(lambda o: o.requests.get(request_id)) if request_id else None

    def pages(self, after: int = 0, until: int | None = None) -> Iterator[list[Notification]]:
        return paging.pages(self.log, after, until)

    def records(self, after: int = 0, until: int | None = None) -> Iterator[Record]:
        for page in self.pages(after, until):
            yield from map(codec.decode, page)
