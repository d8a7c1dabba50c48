"""A list of tasks, as CSV or as JSON Lines."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.application.experiments.tasks import Task
from waypost.domain.core.errors import InvalidInput, LimitExceeded

_TITLE_LINES = 10


class TaskFile:
    def __init__(self, path: Path, inputs: Collection[str], max_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._inputs = {plain_key(name): name for name in inputs}
        self.ignored: dict[str, None] = {}
        """The columns and keys that are neither a task's own nor an input."""

    def read(self) -> list[Task]:
        if self._path.stat().st_size > self._max_bytes:
            raise LimitExceeded("definition_bytes", self._max_bytes, f"The size of {self._path}")
        try:
            text = self._path.read_text("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            self._fail(line, "The file is not UTF-8 text. Save it as UTF-8.")
        text = re.sub(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", r"\1\2", text, flags=re.DOTALL)
        is_json = (
            self._path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip()[:1] == "{"
        )
        records = self._json_lines(text) if is_json else self._rows(text)
        if not (tasks := [self._task(line, record) for line, record in records]):
            self._fail(1, "The file holds no task.")
        return tasks

    def _json_lines(self, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                try:
                    yield number, msgspec.json.decode(line, type=dict[str, Any])
                except (msgspec.DecodeError, RecursionError) as error:
                    self._fail(number, f"Each line must be one JSON object: {error}.")

    def _rows(self, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
        lines = io.StringIO(text).readlines()
        above, separator = self._header(lines)
        reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
        try:
            headings, line = [each.strip() for each in next(reader)], above + 2
            if twice := [each for each in headings if each and headings.count(each) > 1]:
                self._fail(above + 1, f"Two columns are headed '{twice[0]}'.")
            for cells in ([cell.strip() for cell in row] for row in reader):
                if any(cells[len(headings) :]):
                    self._fail(
                        line, f"The row has more cells than headings. Quote a '{separator}'."
                    )
                if any(cells):
                    yield line, {h: c for h, c in zip(headings, cells, strict=False) if h and c}
                line = above + reader.line_num + 1
        except csv.Error as error:
            self._fail(above + reader.line_num, f"The file is not CSV: {error}.")

    def _header(self, lines: list[str]) -> tuple[int, str]:
        """Return the number of lines above the headings, and the separator."""
        for above, line in enumerate(lines[:_TITLE_LINES]):
            for separator in ",;\t|":
                if "task" in (plain_key(cell.strip(' "\n')) for cell in line.split(separator)):
                    return above, separator
        self._fail(1, "No column is headed 'task'.")

    def _task(self, line: int, record: dict[str, Any]) -> Task:
        own: dict[str, Any] = {}
        inputs: dict[str, Any] = {}
        for key, value in record.items():
            if plain_key(key) in ("task", "commit", "inputs"):
                own[plain_key(key)] = value
            elif name := self._inputs.get(plain_key(re.sub(r"(?i)^inputs?\.", "", key))):
                inputs[name] = value
            else:
                self.ignored[key] = None
        try:
            given = own.get("inputs") or {}
            given = msgspec.json.decode(given) if isinstance(given, str) else given
            text, commit, given = msgspec.convert(
                (own.get("task") or "", own.get("commit") or "", given),
                tuple[str, str, dict[str, Any]],
            )
        except (msgspec.DecodeError, RecursionError):
            self._fail(line, "`task` and `commit` are text, and `inputs` is a JSON object.")
        if not text.strip():
            self._fail(line, "It has no task.")
        if text.casefold().rstrip(":") in ("total", "totals", "sum"):
            self._fail(line, f"'{text}' looks like a row of totals, and no task. Remove it.")
        return Task(text, inputs | given, commit, f"{self._path}:{line}")

    def _fail(self, line: int, message: str) -> NoReturn:
        raise InvalidInput("Invalid task", f"{self._path}:{line}: {message}")
