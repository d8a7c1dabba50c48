"""The definitions that a project already has."""

from functools import cache
from pathlib import Path

from waypost.adapters.outbound.formats.library import FileLibrary
from waypost.adapters.settings import Settings
from waypost.application.ports import Found, Survey


def survey(settings: Settings, *paths: str) -> Survey:
    """Read definitions without leaving a cache behind."""
    library = FileLibrary(paths or settings.definitions, settings.limits, settings.home, keep=False)
    return library.survey()


def search(settings: Settings) -> list[Path]:
    """The narrowest paths that hold the project's definitions. A folder lets new files count."""
    project = Path(settings.project)
    read = cache(lambda path: survey(settings, str(path)))

    def narrowest(found: Found) -> Path:
        path, definition = Path(found.path), found.definition
        near = [path, path.parent] if path.is_dir() else [path.parent, path]
        for candidate in (*near, *path.parents[1:]):
            if project in candidate.parents:
                there = read(candidate)
                same = there.found.get(definition.name)
                # Another tool's broken file in the same folder would be an error at each start.
                clean = all(problem.severity != "error" for problem in there.problems)
                if same and clean and same.definition.digest == definition.digest:
                    return candidate
        return path

    paths = {narrowest(found) for found in read(project).found.values()}
    return sorted(path for path in paths if paths.isdisjoint(path.parents))
