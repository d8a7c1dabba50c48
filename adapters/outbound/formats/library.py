"""The definitions under some paths, read again only when their files change."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import RLock

import msgspec

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.formats.entry import Entry
from waypost.adapters.outbound.formats.stamps import stamp, unchanged
from waypost.adapters.outbound.formats.walking import may_be_a_process, walk
from waypost.application.ports import Found, Problem, Survey
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import NotFound
from waypost.domain.core.limits import Limits


class FileLibrary:
    def __init__(
        self,
        paths: Sequence[str],
        limits: Limits,
        home: Path | None = None,
        keep: bool = True,
        checkout: Path | None = None,
    ) -> None:
        """`home` is the project's `.waypost` folder. With `keep`, parses are cached in it."""
        self._paths = paths
        self._limits = limits
        self._checkout = checkout
        self._own_folder = home and home / "definitions"
        self._cache = home / "parsed.cache" if home and keep else None
        folders = (home.parent, home) if home else ()
        self._anchors = [folder for folder in folders if folder.is_dir()]
        self._entries: dict[str, Entry] | None = None
        self._by_name: dict[str, Entry] = {}
        self._lock = RLock()

    def get(self, name: str) -> Definition | None:
        with self._lock:
            entry = self._by_name.get(name)
            if entry is None or not unchanged(entry.stamps):
                self._scan()
                entry = self._by_name.get(name)
            return entry.definition if entry else None

    def survey(self) -> Survey:
        """All definitions. Raises `NotFound` if there are none because the project has moved."""
        survey = self._scan()
        for folder in () if survey.found else self._anchors:
            if not folder.is_dir():
                raise NotFound(
                    "Project gone",
                    f"The project's folder {folder} was moved or deleted after waypost started, "
                    "so its definitions cannot be read. Put it back, or start waypost again "
                    "where the project now is.",
                )
        return survey

    def _scan(self) -> Survey:
        with self._lock:
            known = self._recall() if self._entries is None else self._entries
            entries = {
                path: entry for root in self._paths for path, entry in self._walk(root, known)
            }
            if any(known.get(path) is not entry for path, entry in entries.items()):
                self._remember(entries)
            self._entries, self._by_name = entries, {}
            survey = Survey({}, [p for entry in entries.values() for p in entry.problems])
            replaced = {path for entry in entries.values() for path in entry.replaced}
            for path, entry in entries.items():
                if path not in replaced:
                    self._list(path, entry, survey)
            return Survey(survey.found, list(dict.fromkeys(survey.problems)))

    def _list(self, path: str, entry: Entry, survey: Survey) -> None:
        definition = entry.definition
        if definition is None:
            return
        first = survey.found.setdefault(definition.name, Found(definition, path))
        if self._by_name.setdefault(definition.name, entry).body != entry.body:
            message = f"The name '{definition.name}' is taken by {first.path}. Rename one of them."
            survey.problems.append(Problem("error", path, 1, message))

    def _walk(self, root: str, known: dict[str, Entry]) -> Iterator[tuple[str, Entry]]:
        if stamp(root) is None:
            if Path(root) != self._own_folder:
                yield root, Entry({root: None}, [Problem("error", root, 1, "No such path.")], [])
            return
        if not Path(root).is_dir():
            yield root, self._read(root, root, known)
        claimed: set[str] = set()
        for folder, folders, files in walk(root):
            entry = self._read(folder, root, known)
            claimed.update(entry.claimed)
            yield folder, entry
            inside = os.path.join(folder, "")  # noqa: PTH118 - strings keep a scan quick
            folders[:] = [name for name in folders if claimed.isdisjoint((folder, inside + name))]
            for name in [] if folder in claimed else files:
                if inside + name not in claimed:
                    yield inside + name, self._read(inside + name, root, known)

    def _read(self, path: str, root: str, known: dict[str, Entry]) -> Entry:
        if path in known and unchanged(known[path].stamps):
            return known[path]
        then = stamp(path)
        if path != root and not may_be_a_process(path, self._limits.definition_bytes):
            return Entry({path: then}, [], [])
        # Importing the parsers and models takes longer than a whole cached start.
        from waypost.adapters.outbound.formats.reading import read
        from waypost.adapters.outbound.formats.sources import Sources

        library = [Path(each) for each in self._paths]
        return read(
            Path(path), Sources(self._limits, Path(root), self._own_folder, library, self._checkout)
        )

    def _recall(self) -> dict[str, Entry]:
        if self._cache:
            with suppress(OSError, ValueError):
                saved = self._cache.read_bytes()
                key, entries = msgspec.msgpack.decode(saved, type=tuple[str, dict[str, Entry]])
                return entries if key == self._cache_key() else {}
        return {}

    def _remember(self, entries: dict[str, Entry]) -> None:
        if self._cache:
            with suppress(OSError, UnicodeEncodeError):
                write_atomically(self._cache, msgspec.msgpack.encode((self._cache_key(), entries)))

    def _cache_key(self) -> str:
        """A cached parse is valid only for the same paths, limits and installed copy of waypost."""
        return repr((list(self._paths), self._limits, stamp(__file__)))
