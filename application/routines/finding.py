"""Finding a routine by its name, or by a file or folder among the definitions."""

from pathlib import PurePath

from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput
from waypost.domain.routine.script import Script, folder_routine


def find_routine(workspace: Workspace, named: str, request_id: str | None = None) -> Script:
    """Find a routine. A path is only matched against known ones, so it cannot reach other files."""
    pinned = workspace.runs.started_by(request_id)
    if isinstance(pinned, Script) and pinned.name in (named, PurePath(named).stem):
        return pinned
    if workspace.library.get(named) is None and (tail := PurePath(named).parts):
        survey = workspace.library.survey()
        scripts = {
            PurePath(found.path): found.definition
            for found in survey.found.values()
            if isinstance(found.definition, Script)
        }
        for path, script in scripts.items():
            if path.parts[-len(tail) :] == tail:
                return script
        folders = {path.parent for path in scripts if path.parent.parts[-len(tail) :] == tail}
        if len(folders) > 1:
            raise InvalidInput(
                "Ambiguous routine", f"'{named}' could be {', '.join(sorted(map(str, folders)))}."
            )
        for folder in folders:
            for problem in survey.problems:
                if problem.severity == "error" and PurePath(problem.path).parent == folder:
                    where = f"{problem.path}:{problem.line}"
                    raise InvalidInput("Broken routine", f"{where}: {problem.message}")
            inside = [script for path, script in scripts.items() if path.parent == folder]
            if (joined := folder_routine(folder.name, inside)).steps:
                return joined
    return workspace.definition(named, "routine", Script)
