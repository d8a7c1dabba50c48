"""Catalogs: a `name` and a list of `action_types`."""

from difflib import get_close_matches

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.shapes import (
    MAX_SUGGESTED,
    ModeName,
    Shape,
    Texts,
    suggestion,
)
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.domain.core.errors import InvalidInput
from waypost.domain.guided.catalog import DONE, ActionType, Catalog, tidy

MAX_WARNINGS = 20


class TypeShape(Shape):
    name: str
    description: str = ""
    suggested_next: Texts = []
    tools: Texts = []


class CatalogShape(Shape):
    name: str = ""
    description: str = ""
    mode: ModeName | None = None
    learn: bool = False
    action_types: list[TypeShape] = []


def read_file(document: Document, sources: Sources) -> Catalog | None:
    if not _is_catalog(document):
        return None
    written = document.parse(CatalogShape)
    sources.count_steps(len(written.action_types), document.path)
    types: dict[str, ActionType] = {}
    places: dict[str, int] = {}
    for n, shape in enumerate(written.action_types):
        try:
            each = tidy(
                ActionType(shape.name, shape.description, shape.suggested_next, shape.tools)
            )
        except InvalidInput as error:
            document.error(error.message, "action_types", n)
            continue
        if each.name in types:
            document.error(f"The action type '{each.name}' appears twice.", "action_types", n)
        types[each.name], places[each.name] = each, n
    _warn_of_undefined(types, places, document)
    return Catalog(
        kind="catalog",
        name=written.name.strip() or document.path.stem,
        description=written.description,
        mode=written.mode,
        learn=written.learn,
        action_types=tuple(types.values()),
    )


def _is_catalog(document: Document) -> bool:
    keys = list(document.data) if isinstance(document.data, dict) else []
    if "actiontypes" in map(plain_key, keys):
        return True
    for key in keys[:MAX_SUGGESTED]:
        if get_close_matches(plain_key(key), ["actiontypes"], cutoff=0.85):
            document.warn(f"Unknown key '{key}'. Did you mean 'action_types'?", key)
    return False


def _warn_of_undefined(
    types: dict[str, ActionType], places: dict[str, int], document: Document
) -> None:
    undefined = [
        (each.name, name)
        for each in types.values()
        for name in each.suggested_next
        if name not in types and name != DONE
    ]
    for owner, name in undefined[:MAX_WARNINGS]:
        document.warn(
            f"'{owner}' suggests '{name}', which is not defined.{suggestion(name, types)}",
            *("action_types", places[owner], "suggested_next"),
        )
