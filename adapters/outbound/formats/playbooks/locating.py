"""The file that `uses` or `extends` names, whatever its format."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from waypost.adapters.outbound.formats.playbooks.prompts import beside, is_within_reach
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.translation.formats import name_in
from waypost.adapters.outbound.formats.walking import (
    ALL_SUFFIXES,
    SUFFIXES,
    may_be_a_process,
    name_of,
    walk,
)


class Unusable(Exception):
    """A playbook cannot be used or extended. The message says why."""


class Locator:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def find(self, name: str, user: Path, but: Path | None = None) -> Path:
        """Find a playbook next to the one that names it, or else anywhere among the definitions."""
        endings = ("",) if name.lower().endswith(ALL_SUFFIXES) else SUFFIXES
        for path in (beside(user, name + ending) for ending in endings):
            if not is_within_reach(path, user, self._sources):
                raise Unusable(f"'{name[:200]}' is outside the project.")
            if self._sources.is_file(path) and path != but:
                return path
        files = [file for file in self._files if file != but]
        likely = sorted(files, key=lambda file: name not in (file.stem, file.parent.name))
        names = []
        for file in likely:
            names.append(name_in(file, self._sources))
            if names[-1] == name:
                return file
        near = [name_of(p) for p in self._sources.entries(user.parent) if p.suffix in SUFFIXES]
        advice = suggestion(name, [each for each in (*near, *names) if each != name])
        raise Unusable(f"There is no playbook named '{name[:200]}'.{advice}")

    @cached_property
    def _files(self) -> list[Path]:
        return [file for root in self._sources.library for file in files_under(root, self._sources)]


def files_under(root: Path, sources: Sources) -> Iterator[Path]:
    if not sources.is_dir(root):
        yield from [root] if sources.is_file(root) else []
        return
    for folder, _, files in walk(str(root)):
        # track the folder, so that adding a file to it invalidates the cache
        sources.is_dir(Path(folder))
        for path in (Path(folder, name) for name in files):
            if may_be_a_process(str(path), sources.limits.definition_bytes):
                yield path
