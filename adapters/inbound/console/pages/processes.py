"""The definitions, what `check` finds in them, and what the log says of each."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from waypost.adapters.inbound.console.page import Call, Page, View
from waypost.application.analytics.definition_stats import describe
from waypost.application.analytics.report.contents import chapter
from waypost.application.ports import Problem


def processes(call: Call) -> View:
    statistics, survey = call.app.statistics, call.app.workspace.library.survey()
    stats = statistics.stats()
    never_run = survey.found.keys() - {each.definition for each in stats.definitions}
    listed = [*stats.definitions, *(describe(statistics.cases(name)[0]) for name in never_run)]
    listed.sort(key=lambda each: (each.observed_only, -each.runs, each.definition))
    problems = _placed(call, survey.problems)
    return View(
        "processes.html", {"listed": listed, "problems": problems, "damage": stats.warnings}
    )


def process(call: Call) -> View:
    workspace, name = call.app.workspace, call.path["name"]
    survey = workspace.library.survey()
    found = survey.found.get(name)
    own = [p for p in survey.problems if found and Path(p.path).is_relative_to(found.path)]
    return View(
        "process_page.html",
        {
            "chapter": chapter(workspace, call.app.statistics.cases(name)[0]),
            "path": found and _near(call, found.path),
            "problems": _placed(call, own),
        },
    )


def _placed(call: Call, problems: list[Problem]) -> list[Problem]:
    placed = [replace(problem, path=_near(call, problem.path)) for problem in problems]
    return sorted(placed, key=lambda each: (each.severity, each.path, each.line))


def _near(call: Call, path: str) -> str:
    with suppress(ValueError):
        return str(Path(path).relative_to(call.app.project.folder))
    return path


PAGES = [
    Page("/processes", processes, tab=(3, "Processes")),
    Page("/processes/{name:path}", process),
]
