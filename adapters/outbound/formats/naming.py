"""Finding a definition by its file or its name, without using the store or the cache."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os.path import isfile
from pathlib import Path

from waypost.adapters.outbound.formats.library import FileLibrary
from waypost.adapters.outbound.formats.playbooks.opening import as_playbook
from waypost.adapters.outbound.formats.playbooks.printing import printed
from waypost.adapters.outbound.formats.reading import read
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.translation.formats import glance, recognised
from waypost.adapters.outbound.formats.walking import ALL_SUFFIXES, SUFFIXES, name_of
from waypost.application.ports import Found, Problem, Survey
from waypost.application.wording import one_line
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.core.limits import Limits
from waypost.domain.workflow.process import Process


class Definitions:
    def __init__(
        self, paths: Sequence[str], limits: Limits, home: Path, checkout: Path | None = None
    ) -> None:
        self._checkout = checkout
        self._paths = paths
        self._limits = limits
        self._home = home

    def definition(self, name: str, beside: Path | None = None) -> Definition:
        return self.find(name, beside).definition

    def as_playbook(self, name: str) -> tuple[str, list[Problem]]:
        """Return the definition as a playbook's text, with warnings about what that leaves out."""
        found = self.find(name)
        path, process = Path(found.path), found.definition
        sources = self._sources(path)
        book = process.kind == "playbook" and as_playbook(sources.document(path), sources)
        if not book or not isinstance(process, Process):
            message = f"'{process.name}' is a {process.kind}, which a playbook cannot stand for."
            raise InvalidInput("Not a playbook", message)
        return printed(book, process), sources.problems

    def find(self, name: str, beside: Path | None = None) -> Found:
        """Find a definition by its path or its name.

        A path is relative to the folder of `beside`, which is also searched first for a name.
        """
        for path in _files(name, beside):
            if definition := self._read(name, path):
                return Found(definition, str(path))
            if name.lower().endswith(ALL_SUFFIXES):
                raise NotFound("Unknown definition", f"{path} is no definition.")
        if found := self._survey.found.get(name):
            return found
        errors = _errors(self._survey.problems)
        if own := [error for error in errors if name_of(Path(error.path)) == name]:
            raise _broken(name, own)
        message = f"There is no definition named '{one_line(name)}'."
        known = one_line(", ".join(self._survey.found), 500) or "none"
        message += suggestion(name, self._survey.found) or f" Known: {known}."
        if errors:
            message += " Some files have errors, which `waypost check` lists."
        raise NotFound("Unknown definition", message)

    def in_file(self, path: Path) -> Definition:
        if not isfile(path):  # noqa: PTH113
            raise NotFound("No such file", f"There is no file {one_line(str(path), 300)}.")
        if definition := self._read(path.name, path):
            return definition
        raise NotFound("Unknown definition", f"{path} is no definition.")

    def is_another_tools(self, path: Path) -> bool:
        document = glance(path, self._sources(path))
        return bool(document and recognised(document))

    @cached_property
    def _survey(self) -> Survey:
        return FileLibrary(self._paths, self._limits, self._home, keep=False).survey()

    def _sources(self, path: Path) -> Sources:
        library = [Path(each) for each in self._paths]
        return Sources(self._limits, path, self._home / "definitions", library, self._checkout)

    def _read(self, name: str, path: Path) -> Definition | None:
        entry = read(path, self._sources(path))
        if errors := _errors(entry.problems):
            raise _broken(name, errors)
        return entry.definition


def _files(name: str, beside: Path | None) -> Iterator[Path]:
    folder = beside.parent if beside else Path()
    endings = ("",) if name.lower().endswith(ALL_SUFFIXES) else SUFFIXES if beside else ()
    for path in (folder / (name + ending) for ending in endings):
        if isfile(path):  # noqa: PTH113 - `Path.is_file` raises on a name that is too long
            yield path.resolve()
        elif endings == ("",):
            raise NotFound("No such file", f"There is no file {one_line(str(path), 300)}.")


def _errors(problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def _broken(name: str, errors: list[Problem]) -> InvalidInput:
    first = errors[0]
    more = " `waypost check` lists the other errors." * (len(errors) > 1)
    message = f"'{name}' cannot be read: {first.path}:{first.line}: {first.message}{more}"
    return InvalidInput("Broken definition", message)
