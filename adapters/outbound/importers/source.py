"""One file that is being read, and what every format needs from it."""

from collections.abc import Generator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NoReturn, TypeVar

import msgspec
from msgspec import Struct, field

from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.application.guidance.past import PastRun
from waypost.domain.core.errors import InvalidInput, LimitExceeded
from waypost.domain.core.limits import Limits
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.guided.catalog import checked_name, step_name
from waypost.domain.guided.commands import PastStep

T = TypeVar("T")
RESPOND = "respond"
"""The action of a model's turn that calls no tool."""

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


class Source:
    def __init__(self, path: Path, options: Options, warnings: list[str]) -> None:
        self.path = path
        self.options = options
        self._warnings = warnings
        self._names: dict[str, str] = {}

    def lines(self) -> Generator[str, None, None]:
        read, most = 0, self.options.limits.import_bytes
        try:
            if self.path.stat().st_size > most:
                raise LimitExceeded("import_bytes", most, f"The size of {self.path}")
            with self.path.open(encoding="utf-8-sig") as file:
                for line in file:
                    read += 1
                    yield line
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
        return PastRun(name, f"{self.path}:{line}", steps, outcome, all_known)

    def warn(self, message: str) -> None:
        self._warnings.append(f"{self.path}: {message}")

    def fail(self, line: int, message: str) -> NoReturn:
        raise self.error(line, message)

    def error(self, line: int, message: str) -> InvalidInput:
        path = str(self.path).encode(errors="replace").decode()
        text = f"{path}:{line}: {message}".encode(errors="replace").decode()
        return InvalidInput("Unreadable history", text, path=path, line=line)
