"""One file that is being read, and what every format needs from it."""

import gzip
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

import msgspec
from msgspec import Struct, field

from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.adapters.outbound.importers.activities import Activities
from waypost.application.guidance.past import PastRun
from waypost.domain.core.errors import InvalidInput, LimitExceeded
from waypost.domain.core.limits import Limits
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.catalog import checked_name, step_name
from waypost.domain.guided.commands import PastStep

T = TypeVar("T")
PIECE = 4_000_000
"""The most characters that are read at once."""

_WORDS: dict[Outcome | None, str] = {
    "success": "success successful succeeded passed pass ok resolved solved true yes 1 1.0",
    "failure": "failure failed fail error unresolved unsolved false no 0 0.0",
    "abandoned": "abandoned cancelled canceled aborted",
    None: "unknown none null na n/a nan",
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()} | {
    "": None
}


class Options(Struct, frozen=True):
    columns: dict[str, str] = field(default_factory=dict)
    """The headings that the user named, by role. "none" leaves a role out."""

    dates: Literal["day-first", "month-first"] | None = None
    limits: Limits = Limits()
    activities: Activities = field(default_factory=Activities)
    split_shell: bool = False
    skip_bad_lines: bool = False
    project: Path | None = None
    """In a database with many projects' sessions, read only this project's."""


class Value(NamedTuple):
    line: int
    data: Any


class Format(NamedTuple):
    """A JSON format. A file has this format if it `claims` any of the first records."""

    name: str
    claims: Callable[[dict[str, Any]], bool]
    read: Callable[["Source", Iterable[Value]], list[PastRun]]
    is_appended_to: bool = False
    """Whether a crash can leave a broken line in such a file, which is then skipped."""


class Source:
    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self.options = options
        self.format = ""
        self.columns: dict[str, str] = {}
        self.passed_over: Counter[str] = Counter()
        self.warnings: list[str] = []
        self.spans: list[Any] = []
        """Tool spans. They become runs only once all files are read, as a trace may span files."""
        self.conversations: dict[str, str] = {}
        """The conversation of each trace that names one."""
        self.sessions: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def pieces(self) -> Generator[str, None, None]:
        """The file's lines, with a very long one in several pieces."""
        read, size, most = 0, 0, self.options.limits.import_bytes
        try:
            if self.path.stat().st_size > most:
                raise LimitExceeded("import_bytes", most, f"The size of {self.path}")
            packed = self.path.suffix.lower() == ".gz"
            raw = gzip.GzipFile(self.path) if packed else self.path.open("rb")
            with TextIOWrapper(raw, encoding="utf-8-sig") as file:
                while piece := file.readline(PIECE):
                    read, size = read + piece.endswith("\n"), size + len(piece)
                    if size > most:
                        raise LimitExceeded("import_bytes", most, f"The size of {self.path}")
                    yield piece
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            self.fail(read + 1, f"The file cannot be unpacked: {error}.")
        except OSError as error:
            self.fail(1, f"The file cannot be read: {error.strerror}.")
        except UnicodeDecodeError as error:  # its `object` is the chunk after the lines read
            number = read + error.object.count(b"\n", 0, error.start) + 1
            self.fail(number, "The file is not UTF-8 text. Save it as UTF-8.")

    def action(self, line: int, text: str) -> str:
        if text not in self._names:
            try:
                self._names[text] = step_name(text)
            except InvalidInput as error:
                self.fail(line, error.message)
        return self._names[text]

    def outcome(self, line: int, value: object, advice: str = "") -> Outcome | None:
        word = plain_key(value).strip()
        if word not in OUTCOMES:
            known = "success, failure or abandoned"
            self.fail(line, f"'{str(value)[:80]}' is no outcome. Write {known}{advice}.")
        return OUTCOMES[word]

    def shaped(self, line: int, value: object, shape: type[T]) -> T:
        try:
            return msgspec.convert(value, shape, strict=False)
        except (msgspec.ValidationError, UnicodeEncodeError) as error:
            self.fail(line, f"The record that starts here is malformed: {error}.")

    def run(
        self,
        line: int,
        source_id: str,
        steps: list[PastStep],
        times: Sequence[datetime | None] = (),
        outcome: Outcome | None = None,
    ) -> PastRun:
        try:
            name = checked_name(source_id, "A run's id")
        except InvalidInput as error:
            self.fail(line, error.message)
        known = [time for time in times if time]
        all_known = known if len(known) == len(steps) else None
        if known and not all_known:
            self.passed_over["times of runs in which some step has none"] += len(known)
        return PastRun(name, f"{self.path}:{line}", steps, outcome, all_known)

    def warn(self, message: str, line: int | None = None) -> None:
        where = f"{self.path}:{line}" if line else self.path
        if (warning := printable(f"{where}: {message}")) not in self.warnings[-20:]:
            self.warnings.append(warning)

    def fail(self, line: int, message: str) -> NoReturn:
        raise self.error(line, message)

    def error(self, line: int, message: str) -> InvalidInput:
        path = printable(str(self.path))
        text = printable(f"{path}:{line}: {message}")
        return InvalidInput("Unreadable history", text, path=path, line=line)


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def whole_lines(pieces: Iterable[str]) -> Generator[str, None, None]:
    held: list[str] = []
    for piece in pieces:
        if not piece.endswith("\n"):
            held.append(piece)
        elif held:
            yield "".join([*held, piece])
            held = []
        else:
            yield piece
    if held:
        yield "".join(held)


def dig(data: Any, *keys: str) -> Any:
    """Return the value under nested keys, or None if the data has another shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def text_at(data: Any, *keys: str) -> str:
    found = dig(data, *keys)
    return str(found) if isinstance(found, str | int) else ""


def amount_at(data: Any, *keys: str) -> float | None:
    found = dig(data, *keys)
    if isinstance(found, str):
        with suppress(ValueError):
            found = float(found)
    return found if type(found) in (int, float) and 0 <= found < 1e15 else None


def count_at(data: Any, *keys: str) -> int:
    return int(amount_at(data, *keys) or 0)


def exited_badly(data: Any, *keys: str) -> bool:
    return text_at(data, *keys) not in ("", "0")
