"""A reader's access to the disk. It records each path used, so that a parse can be cached."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from waypost.adapters.outbound.formats import syntax
from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.lookalikes import lines_of
from waypost.adapters.outbound.formats.malformed import Malformed, not_utf_8
from waypost.adapters.outbound.formats.stamps import Stamp, stamp
from waypost.adapters.outbound.formats.walking import MARKDOWN
from waypost.application.ports import Problem
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.core.limits import Limits


class Sources:
    def __init__(
        self,
        limits: Limits,
        root: Path,
        never_merge: Path | None = None,
        library: Sequence[Path] = (),
        checkout: Path | None = None,
    ) -> None:
        self.limits = limits
        self.root = root
        """The file or folder that the user named."""

        self.never_merge = never_merge
        """The project's own folder of definitions, whose files are never merged into one."""

        self.library = [*library, *filter(None, [never_merge])]
        """The files and folders in which one definition may find another."""

        self.checkout = checkout
        """The folder in which to run git, if the files are a revision's copy outside the
        repository."""

        self.problems: list[Problem] = []
        self.stamps: dict[str, Stamp] = {}
        self.claimed: list[str] = []
        self.replaced: list[str] = []
        """The files that this definition extends under their own name."""

    @property
    def project(self) -> Path | None:
        return self.never_merge.parents[1] if self.never_merge else None

    def claim(self, path: Path) -> None:
        """Mark a file or folder as part of this definition, so it is not read as another."""
        self.claimed.append(str(path))

    def is_file(self, path: Path) -> bool:
        return self._note(path) is not None and path.is_file()

    def is_dir(self, path: Path) -> bool:
        return self._note(path) is not None and path.is_dir()

    def entries(self, folder: Path) -> list[Path]:
        """List a folder's entries by name, without hidden ones. Empty if the folder is absent."""
        if not self.is_dir(folder):
            return []
        try:
            return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            self.fail(folder, 1, f"The folder cannot be read: {error.strerror}.")

    def tree(self, folder: Path, suffix: str) -> list[Path]:
        """Files at any depth below a folder. Links to folders are not followed."""
        found: list[Path] = []
        for path in self.entries(folder):
            if path.is_dir():
                found += [] if path.is_symlink() else self.tree(path, suffix)
            elif path.suffix.lower() == suffix:
                found.append(path)
        return found

    def content(self, path: Path) -> bytes:
        size, most = (self._note(path) or (0,))[0], self.limits.definition_bytes
        if size > most:
            self.fail(path, 1, LimitExceeded("definition_bytes", most, "The file's size").message)
        try:
            return path.read_bytes()
        except OSError as error:
            self.fail(path, 1, f"The file cannot be read: {error.strerror}.")

    def text(self, path: Path) -> str:
        content = self.content(path)
        try:
            return "\n".join(lines_of(content.decode()))
        except UnicodeDecodeError as error:
            malformed = not_utf_8(content, error.start)
            self.fail(path, malformed.line, str(malformed))

    def document(self, path: Path, content: bytes | None = None, offset: int = 0) -> Document:
        """Parse a file, or `content`, which is the part of it that follows line `offset`."""
        if content is None and path.suffix.lower() == MARKDOWN:
            return self.prose(path)
        content = self.content(path) if content is None else content
        parse = syntax.parse_json if path.suffix.lower() == ".json" else syntax.parse_yaml
        try:
            data = parse(content, self.limits) if content.strip() else None
        except Malformed as error:
            self.fail(path, error.line + offset, str(error))
        document = Document(path, content, data, self.problems, self.limits, offset)
        if not content.isascii():
            document.warn_of_odd_keys(data)
        return document

    def prose(self, path: Path) -> Document:
        """A file of text, which has lines but no data."""
        return Document(path, self.content(path), None, self.problems, self.limits)

    def count_steps(self, steps: int, path: Path) -> None:
        if steps > self.limits.steps:
            self.fail(
                path, 1, LimitExceeded("steps", self.limits.steps, f"{steps:,} steps").message
            )

    def fail(self, path: Path, line: int, message: str) -> NoReturn:
        self.problems.append(Problem("error", str(path), line, message))
        raise Broken

    def _note(self, path: Path) -> Stamp:
        return self.stamps.setdefault(str(path), stamp(str(path)))


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path that a file names stays within a folder, links followed."""
    try:
        return path.resolve().is_relative_to(folder.resolve())
    except (OSError, ValueError, RuntimeError):
        return False
