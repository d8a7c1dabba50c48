"""Changes to a project's files, all computed before any is written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher, unified_diff
from pathlib import Path
from typing import Literal

from msgspec import Struct

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.agents.config import Config, plain, read_as_saved
from waypost.domain.core.errors import InvalidInput

_BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Change(Struct):
    path: str
    before: str
    after: str
    saved: str
    """The file's original text, with its byte order mark and line endings."""

    @property
    def action(self) -> Literal["create", "update", "delete", "keep"]:
        if self.after == self.before:
            return "keep"
        return "create" if not self.before else "update" if self.after else "delete"

    def diff(self) -> Iterator[str]:
        before, after = self.before.splitlines(), self.after.splitlines()
        return unified_diff(before, after, self.path, self.path, lineterm="")

    def content(self) -> bytes:
        """The bytes to write. Unchanged lines keep their endings, and new ones use the file's
        first."""
        body = self.saved.removeprefix(_BOM)
        saved, ending = _LINE.findall(body), re.search(r"\r\n?|\n", body)
        before, after = _LINE.findall(self.before), _LINE.findall(self.after)
        lines = [line.replace("\n", ending[0] if ending else "\n") for line in after]
        for old, new, size in SequenceMatcher(None, before, after).get_matching_blocks():
            lines[new : new + size] = saved[old : old + size]
        # Strict JSON and TOML readers refuse a BOM, and the client must read this entry.
        marked = body != self.saved and not self.path.endswith((".json", ".toml"))
        return (_BOM * marked + "".join(lines)).encode()


class Draft:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.changes: dict[Path, Change] = {}

    def file(self, name: str) -> Change:
        """A file to be edited. A link is followed, but never out of the project."""
        path = (self.project / name).resolve()
        if not path.is_relative_to(self.project):
            raise InvalidInput(
                "Outside the project",
                f"{name} leads to {path}, outside the project, so nothing was written. "
                "Replace the link with a file of the project's own.",
            )
        if path not in self.changes:
            saved = read_as_saved(path)
            self.changes[path] = Change(name, plain(saved), plain(saved), saved)
        return self.changes[path]

    @contextmanager
    def config(self, name: str) -> Iterator[Config]:
        change = self.file(name)
        config = Config(self.project / name, change.after)
        yield config
        change.after = config.text

    def add_lines(self, name: str, lines: list[str]) -> None:
        change = self.file(name)
        if missing := [line for line in lines if line not in change.after.split("\n")]:
            gap = "\n" if change.after and not change.after.endswith("\n") else ""
            change.after += gap + "\n".join([*missing, ""])

    def write(self) -> None:
        changed = {path: change for path, change in self.changes.items() if change.action != "keep"}
        for path, change in changed.items():
            if read_as_saved(path) != change.saved:
                message = f"{path} changed meanwhile, so nothing was written. Run this again."
                raise InvalidInput("File changed", message)
        for path, change in changed.items():
            try:
                if change.action == "delete":
                    path.unlink()
                    self._prune(path.parent)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, change.content())
            except (OSError, UnicodeEncodeError) as error:
                raise InvalidInput(
                    "Cannot write",
                    f"{path} cannot be written ({error}). Mend that and run this again.",
                ) from error

    def _prune(self, folder: Path) -> None:
        while folder != self.project and not any(folder.iterdir()):
            folder.rmdir()
            folder = folder.parent
