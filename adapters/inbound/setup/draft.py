"""Changes to a project's files, all worked out before any is made."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import unified_diff
from pathlib import Path
from typing import Literal

from msgspec import Struct

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.agents.config import Config, read_text
from waypost.domain.core.errors import InvalidInput


class Change(Struct):
    path: str
    before: str
    after: str
    newline: str

    @property
    def action(self) -> Literal["create", "update", "keep"]:
        return "keep" if self.after == self.before else "update" if self.before else "create"

    def diff(self) -> Iterator[str]:
        before, after = self.before.splitlines(), self.after.splitlines()
        return unified_diff(before, after, self.path, self.path, lineterm="")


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
            text, newline = read_text(path)
            self.changes[path] = Change(name, text, text, newline)
        return self.changes[path]

    @contextmanager
    def config(self, name: str) -> Iterator[Config]:
        change = self.file(name)
        config = Config(self.project / name, change.after)
        yield config
        change.after = config.text

    def add_lines(self, name: str, lines: list[str]) -> None:
        change = self.file(name)
        if missing := [line for line in lines if line not in change.after.splitlines()]:
            change.after = "\n".join([*change.after.splitlines(), *missing, ""])

    def write(self) -> None:
        for path, change in self.changes.items():
            if change.action != "keep":
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, change.after.replace("\n", change.newline).encode())
                except (OSError, UnicodeEncodeError) as error:
                    raise InvalidInput(
                        "Cannot write",
                        f"{path} cannot be written ({error}). Mend that and run this again.",
                    ) from error
