"""The checks of `waypost doctor` on the project itself."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from waypost.adapters.bootstrap import open_app
from waypost.adapters.inbound.setup import finding
from waypost.adapters.inbound.setup.agent_checks import check_agents
from waypost.adapters.inbound.setup.check import Check
from waypost.adapters.inbound.setup.client_checks import check_clients
from waypost.adapters.inbound.setup.hook_checks import check_hooks
from waypost.adapters.inbound.setup.sqlite_checks import check_sqlite
from waypost.adapters.settings import Settings, load_settings
from waypost.application.ports import Survey
from waypost.domain.core.errors import WaypostError

MAX_PROBLEMS = 10


def examine(flags: Mapping[str, object], clients: Sequence[str]) -> Iterator[Check]:
    try:
        settings = load_settings(None, **flags)
    except WaypostError as error:
        yield Check("error", "Settings", error.message, "Correct it. Nothing starts until then.")
        return
    if settings.home.is_dir():
        yield Check("ok", "Project", settings.project)
    else:
        yield Check("warning", "Project", f"{settings.home} is missing.", "Run `waypost init`.")
    survey = finding.survey(settings)
    yield from _definitions(survey)
    yield from _store(settings)
    definitions = [found.definition for found in survey.found.values()]
    yield from check_clients(settings, definitions, clients)
    yield from check_hooks(Path(settings.project), clients)
    yield from check_agents(settings, definitions)


def _definitions(survey: Survey) -> Iterator[Check]:
    errors = [problem for problem in survey.problems if problem.severity == "error"]
    for problem in errors[:MAX_PROBLEMS]:
        message = f"{problem.path}:{problem.line}: {problem.message}"
        yield Check("error", "Definitions", message, "Correct it; `waypost check` lists them all.")
    if warnings := len(survey.problems) - len(errors):
        yield Check("warning", "Definitions", f"Warnings: {warnings}.", "See `waypost check`.")
    if survey.found:
        yield Check("ok", "Definitions", f"{len(survey.found)} can be used.")
    elif not errors:
        fix = "`waypost init` adds starters, and `waypost new NAME` a playbook of your own."
        yield Check("error", "Definitions", "There are none.", fix)


def _store(settings: Settings) -> Iterator[Check]:
    try:
        with open_app(settings, "cli", create=False) as app:
            damage = app.statistics.warnings()
            is_empty, still_open = (
                not app.workspace.log.max_notification_id(),
                len(app.workspace.open_runs()),
            )
    except WaypostError as error:
        fix = "Mend it, restore a backup with `waypost restore`, or set another `store`."
        yield Check("error", "Store", error.message, fix)
        return
    for warning in damage[:MAX_PROBLEMS]:
        yield Check("error", "Store", warning, "Restore a backup with `waypost restore`.")
    is_file = "://" not in settings.store
    path = Path(settings.store)
    if not damage:
        state = "Nothing is recorded yet." if is_empty else f"Open runs: {still_open}."
        yield Check("ok", "Store", f"{path if is_file else 'PostgreSQL'}. {state}")
    if is_file:
        folder = next(parent for parent in path.parents if parent.exists())
        for needed in (folder, path):
            if needed.exists() and not os.access(needed, os.W_OK):
                yield Check("error", "Store", f"{needed} is read-only.", "Let this user write it.")
        if (path.exists() or settings.home.is_dir()) and _git_would_commit(path, folder):
            fix = "Run `waypost init`, and `git rm --cached` the file if it is tracked."
            yield Check("warning", "Store", "Git does not ignore it.", fix)
        yield from check_sqlite(path)


def _git_would_commit(path: Path, folder: Path) -> bool:
    git = shutil.which("git")
    if git is None:
        return False
    asked = subprocess.run([git, "check-ignore", "-q", path], cwd=folder, capture_output=True)
    return asked.returncode == 1  # 128 means that this is no repository
