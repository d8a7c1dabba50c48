"""Runs, definitions and statistics as resources. Runs come in pages, and nothing is cut."""

from urllib.parse import quote, unquote

import msgspec
from mcp import types

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp import history
from waypost.application.analytics.forecasts import definition_named
from waypost.domain.core.errors import NotFound

JSON = "application/json"

TEMPLATES = [
    types.ResourceTemplate(uri_template=f"waypost://{path}", name=name, mime_type=JSON)
    for path, name in (
        ("runs{?before}", "A page of runs, the latest touched first"),
        ("runs/{run_id}", "A run, with its latest notes and the current step"),
        ("runs/{run_id}{?before}", "A page of earlier notes and steps, as `earlier` names it"),
        ("definitions/{name}", "A definition as it is parsed, prompts included"),
        ("definitions/{name}/{document}", "A long text of a definition, such as a bot's rules"),
        ("stats/{name}", "A definition's statistics"),
    )
]


def listing(app: App) -> list[types.Resource]:
    paths = {"runs": "All runs", "definitions": "All definitions", "stats": "All statistics"}
    for name, found in app.workspace.library.survey().found.items():
        paths[f"definitions/{quote(name, safe='')}"] = f"The {found.definition.kind} {name}"
    return [
        types.Resource(uri=f"waypost://{path}", name=name, mime_type=JSON)
        for path, name in paths.items()
    ]


def read(app: App, uri: str) -> types.TextResourceContents:
    path, paged, before = uri.removeprefix("waypost://").partition("?before=")
    parts = [unquote(part) for part in path.split("/")] if uri.startswith("waypost://") else []
    content = _content(app, parts, before if paged else None)
    return types.TextResourceContents(
        uri=uri, mime_type=JSON, text=msgspec.json.encode(content).decode()
    )


def _content(app: App, path: list[str], before: str | None) -> object:
    match path:
        case ["runs"]:
            return history.page_of_runs(app.runs.listing(), before)
        case ["runs", run_id]:
            return history.page(app.runs.status(run_id).runs[0], before)
        case ["stats"]:
            return app.statistics.stats()
        case ["stats", name]:
            return app.statistics.stats(name).definitions[0]
        case ["definitions"]:
            definitions = [
                each.definition for each in app.workspace.library.survey().found.values()
            ]
            return [
                {"kind": d.kind, "name": d.name, "description": d.description} for d in definitions
            ]
        case ["definitions", name]:
            return definition_named(app.workspace, name).for_agents()
        case ["definitions", name, document]:
            if text := definition_named(app.workspace, name).documents.get(document):
                return msgspec.Raw(text)
    raise NotFound(
        "Unknown resource", "No such resource. resources/templates/list shows the forms."
    )
