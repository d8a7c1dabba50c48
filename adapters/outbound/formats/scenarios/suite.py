"""Playing the scenarios in some files, and finding the steps that none of them covers."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.naming import Definitions
from waypost.adapters.outbound.formats.scenarios import reading
from waypost.adapters.outbound.formats.scenarios.mistakes import mistakes_in, mistakes_in_expect
from waypost.adapters.outbound.formats.sources import Sources
from waypost.application.ports import Problem
from waypost.application.scenarios.judging import Judged, judge
from waypost.application.scenarios.scenario import Reached, Remark
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.limits import Limits
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.process import Process


class Result(Struct, frozen=True):
    name: str
    ok: bool
    path: list[str]
    outcome: Reached | None
    playbook: str
    file: str
    line: int
    problems: list[Problem]


class Untaken(Struct, frozen=True):
    name: str
    untaken: list[str]


class Suite:
    def __init__(self, definitions: Definitions, limits: Limits, mode: Mode | None) -> None:
        self.results: list[Result] = []
        self._definitions = definitions
        self._limits = limits
        self._mode = mode
        self._sources = Sources(limits, Path())
        self._files: set[Path] = set()
        self._taken: dict[str, tuple[Process, set[str]]] = {}

    @property
    def problems(self) -> list[Problem]:
        """The problems of whole files, as opposed to those of single scenarios."""
        return self._sources.problems

    @property
    def ok(self) -> bool:
        return not _has_errors(self.problems) and all(result.ok for result in self.results)

    def untaken(self) -> list[Untaken]:
        return [
            Untaken(process.name, [step.name for step in process.leaves if step.name not in taken])
            for process, taken in self._taken.values()
        ]

    def play(self, path: Path) -> None:
        before = len(self.problems)
        documents = list(reading.documents(path, self._sources))
        if not documents and len(self.problems) == before:
            self.problems.append(Problem("error", str(path), 1, "No scenario was found here."))
        for document in documents:
            if (real := document.path.resolve()) not in self._files:
                self._files.add(real)
                with suppress(Broken):
                    self._play_file(document)

    def _play_file(self, document: Document) -> None:
        file = reading.read_file(document)
        process = self._playbook(file.playbook, document)
        _, taken = self._taken.setdefault(process.digest, (process, set()))
        for n, written in enumerate(file.scenarios):
            before, judged = len(self.problems), Judged([], None, [])
            with suppress(Broken):
                judged = self._judge(document, written, n, process)
            for remark in judged.remarks:
                document.report(remark.severity, remark.message, ("scenarios", n, *remark.keys))
            problems, self.problems[before:] = self.problems[before:], []
            taken.update(judged.path)
            ok = judged.outcome is not None and not _has_errors([*problems, *judged.remarks])
            self.results.append(
                Result(
                    reading.name_of(written, n), ok, judged.path, judged.outcome, process.name,
                    str(document.path), document.line("scenarios", n), problems,
                )
            )  # fmt: skip

    def _judge(self, document: Document, written: object, n: int, process: Process) -> Judged:
        before, mode = len(self.problems), self._mode or process.mode or Mode.ADVISE
        scenario = reading.read_scenario(document, written, n, mode)
        mistakes = list(mistakes_in(scenario, process))
        unknown = list(mistakes_in_expect(scenario, process))
        if mistakes or _has_errors(self.problems[before:]):
            return Judged([], None, mistakes + unknown)
        judged = judge(process, scenario, self._limits)
        return Judged(judged.path, judged.outcome, unknown or judged.remarks)

    def _playbook(self, name: str, document: Document) -> Process:
        try:
            found = self._definitions.definition(name, beside=document.path)
        except WaypostError as error:
            document.error(error.message, "playbook")
            raise Broken from None
        if not isinstance(found, Process) or found.kind != "playbook":
            document.error(
                f"'{name}' is a {found.kind}. Only a playbook has scenarios.", "playbook"
            )
            raise Broken
        return found


def _has_errors(found: Iterable[Problem | Remark]) -> bool:
    return any(each.severity == "error" for each in found)
