"""A project's definitions as a revision holds them, whatever the checkout has."""

import os
from contextlib import suppress
from pathlib import Path

from waypost.adapters.outbound.formats.library import FileLibrary
from waypost.adapters.outbound.formats.naming import Definitions
from waypost.adapters.outbound.git.repository import opened
from waypost.adapters.settings import HOME, Settings, configured_definitions
from waypost.application.evidence.ports import Revisions
from waypost.application.ports import Survey
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput, NotFound


class GitDefinitions:
    def __init__(self, settings: Settings, revisions: Revisions) -> None:
        self._settings = settings
        self._revisions = revisions
        self._project = settings.project

    def survey(self, revision: str, whole: bool) -> Survey:
        paths = self._paths(revision)
        with opened(self._project) as repository:
            root = repository.root
        paths = [
            p for p in paths if Path(os.path.normpath(Path(self._project, p))).is_relative_to(root)
        ]
        wanted = [os.path.relpath(root, self._project)] if whole else paths
        with self._revisions.export(self._project, revision, wanted) as copy:
            there = [os.path.normpath(Path(copy, path)) for path in paths]
            limits, home = self._settings.limits, Path(copy, HOME)
            return FileLibrary(there, limits, home, keep=False, checkout=root).survey()

    def in_file(self, revision: str, path: str) -> Definition | None:
        with suppress(InvalidInput, NotFound):
            with opened(self._project) as repository:
                everything = [os.path.relpath(repository.root, self._project)]
            with self._revisions.export(self._project, revision, everything) as copy:
                file = Path(os.path.normpath(Path(copy, path)))
                if file.is_relative_to(os.path.normpath(Path(copy, *everything))):
                    there = [os.path.normpath(Path(copy, each)) for each in self._paths(revision)]
                    limits, home = self._settings.limits, Path(copy, HOME)
                    return Definitions(there, limits, home, repository.root).in_file(file)
        return None

    def _paths(self, revision: str) -> list[str]:
        """The definition paths from the revision's config, unless a flag or variable sets them."""
        if self._settings.definitions != configured_definitions(Path(self._project)):
            return [os.path.relpath(path, self._project) for path in self._settings.definitions]
        with self._revisions.export(self._project, revision, [f"{HOME}/config.toml"]) as copy:
            return [os.path.relpath(path, copy) for path in configured_definitions(Path(copy))]
