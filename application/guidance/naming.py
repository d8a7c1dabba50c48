"""Resolving a catalog's name, which need not belong to a file."""

from pathlib import PurePath

from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput
from waypost.domain.guided.catalog import Catalog, checked_name


def catalog_for(workspace: Workspace, name: str) -> Catalog:
    """The catalog on disk, else the one that last ran under this name, else an empty one."""
    name = checked_name(name, "The name")
    found = workspace.library.get(name)
    if found is None:
        for problem in workspace.library.survey().problems:
            if problem.severity == "error" and PurePath(problem.path).stem == name:
                where = f"{problem.path}:{problem.line}"
                raise InvalidInput("Broken catalog", f"{where}: {problem.message}")
        eras = workspace.overview.read(lambda overview: overview.totals.get(name))
        found = workspace.pinned.get(eras.current.digest) if eras else None
    if found is None:
        return Catalog(kind="catalog", name=name)
    if not isinstance(found, Catalog):
        raise InvalidInput(
            "Name taken",
            f"'{name}' is a {found.kind}, and runs of one name share their statistics. "
            "Choose another name.",
        )
    return found
