"""The definitions that a project already has."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from waypost.adapters.outbound.formats.library import FileLibrary
from waypost.adapters.settings import Settings
from waypost.application.ports import Found, Survey

_AGENTS = (".claude", ".agents", ".codex", ".cursor", ".github", ".gemini", ".opencode")
USUAL_FOLDERS = (
    *(".archon/workflows", ".specify/workflows", "specs", ".workrail/workflows"),
    *("agent-sops", ".agents/sops", "skills", *(f"{folder}/skills" for folder in _AGENTS)),
)
"""Where other tools keep processes. A search of the project skips most hidden folders."""
TEMPLATES = ".specify/templates"


def survey(settings: Settings, *paths: str) -> Survey:
    """Read definitions without leaving a cache behind."""
    library = FileLibrary(paths or settings.definitions, settings.limits, settings.home, keep=False)
    return library.survey()


def search(settings: Settings, everywhere: bool) -> list[Path]:
    """Find the narrowest paths that hold the definitions. Folders are preferred, to cover new
    files."""
    project = Path(settings.project)
    read = cache(lambda path: survey(settings, str(path)))

    def narrowest(found: Found) -> Path:
        path, definition = Path(found.path), found.definition
        near = [path, path.parent] if path.is_dir() else [path.parent, path]
        if path == project:  # a Rasa project, which its folder of flows can stand for
            near = [path / "data"]
        home = [folder for folder in usual if folder in path.parents]
        for candidate in (*home, *near, *path.parents[1:]):
            if project in candidate.parents:
                there = read(candidate)
                same = there.found.get(definition.name)
                # Another tool's broken file in the same folder would be an error at each start.
                clean = all(problem.severity != "error" for problem in there.problems)
                clean &= all(
                    named.get(name, other).definition == other.definition
                    for name, other in there.found.items()
                )
                if same and clean and same.definition.digest == definition.digest:
                    return candidate
        return path

    usual = _usual(settings)
    named: dict[str, Found] = {}
    for folder in (project, *usual) if everywhere else usual:
        for name, found in read(folder).found.items():
            if project / TEMPLATES not in Path(found.path).parents:
                named.setdefault(name, found)
    paths = set(map(narrowest, named.values()))
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def left_out(settings: Settings, listed: Survey) -> Iterator[str]:
    """Explain each process in another tool's folder that is not among the definitions."""
    for folder in _usual(settings):
        there = survey(settings, str(folder))
        for each in there.problems:
            if each.severity == "error" and each not in listed.problems:
                yield f"{each.path}:{each.line}: {each.message}"
        if names := [name for name in there.found if name not in listed.found]:
            shown = folder.relative_to(settings.project).as_posix()
            yield f"{shown} also holds {', '.join(names)}. To offer them, add it to `definitions`."


def _usual(settings: Settings) -> list[Path]:
    return [folder for name in USUAL_FOLDERS if (folder := Path(settings.project, name)).is_dir()]
