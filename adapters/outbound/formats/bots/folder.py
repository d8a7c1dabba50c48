"""Finding things in a bot's folders, whose names may carry a number, as in `1_shape`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import Broken
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.workflow.process import unnumbered


class BotFolder:
    """A folder that may be absent, in which case it holds nothing."""

    def __init__(self, path: Path | None, sources: Sources) -> None:
        self.path = path
        self._sources = sources

    def children(self) -> dict[str, "BotFolder"]:
        paths = self._sources.entries(self.path) if self.path else []
        return {
            unnumbered(path.name): BotFolder(path, self._sources)
            for path in paths
            if path.is_dir() and not path.name.startswith("_")
        }

    def child(self, *names: str) -> "BotFolder":
        children = self.children()
        return next((children[n] for n in names if n in children), BotFolder(None, self._sources))

    def file(self, name: str) -> Path | None:
        return self.path / name if self.path and self._sources.is_file(self.path / name) else None

    def optional(self, name: str) -> Any:
        path = self.file(name)
        return path and self._data(path)

    def all_json(self) -> Iterator[dict[str, Any]]:
        """The objects in every JSON file below, except under `disabled/`."""
        root = self.path
        paths = self._sources.tree(root, ".json") if root else []
        used = (p for p in paths if root and "disabled" not in p.relative_to(root).parts)
        return (data for data in map(self._data, used) if isinstance(data, dict))

    def _data(self, path: Path) -> Any:
        """Parse a material file. A broken one is only a warning, as the bot can run without it."""
        try:
            return self._sources.document(path).data
        except Broken:
            problems = self._sources.problems
            problems[-1] = replace(problems[-1], severity="warning")
            return None
