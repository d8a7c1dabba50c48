"""Finding the playbooks that a playbook uses, and inlining them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.library import SUFFIXES, is_visible
from waypost.adapters.outbound.formats.playbooks.prompts import beside, is_within_reach
from waypost.adapters.outbound.formats.playbooks.recognition import is_playbook
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Group, Route, Step, Use


class Unusable(Exception):
    """Its text says why a playbook cannot be used."""


class Used(NamedTuple):
    process: Process
    levels: int
    """How many levels of `uses` it holds."""


class Uses:
    """One for each playbook that the library reads. Every file is read through its `Sources`."""

    def __init__(self, sources: Sources, read: Callable[[Document, "Uses"], Process]) -> None:
        self.sources = sources
        self._read = read
        self._done: dict[Path, Used | None] = {}
        self._open: dict[Path, int] = {}
        """The files that are being read, outermost first, each with its levels so far."""

    def read(self, document: Document) -> Used:
        self._open[path := document.path.resolve()] = 0
        try:
            return Used(self._read(document, self), self._open[path])
        finally:
            del self._open[path]

    def playbook(self, name: str, document: Document, *where: Key) -> Process | None:
        try:
            process, levels = self._used(name, self._find(name, document.path))
            self._allow(levels + 1)
        except Unusable as why:
            document.error(str(why), *where)
            return None
        user = next(reversed(self._open))
        self._open[user] = max(self._open[user], levels + 1)
        if lost := [key for key, value in _settings(process).items() if value]:
            message = f"Only the steps of '{name}' are used. These do not apply: {', '.join(lost)}."
            document.warn(message, *where)
        return process

    def _used(self, name: str, path: Path) -> Used:
        if (real := path.resolve()) in self._open:
            cycle = [*list(self._open)[list(self._open).index(real) :], real]
            names = " uses ".join(each.stem for each in cycle)
            raise Unusable(f"`uses` makes a cycle: {names}. To repeat steps, write `until`.")
        if real not in self._done:
            self._allow(len(self._open))
            self._done[real] = self._unless_broken(name, path)
        if (used := self._done[real]) is None:
            raise Unusable(f"The playbook '{name}' has errors, so it cannot be used.")
        return used

    def _unless_broken(self, name: str, path: Path) -> Used | None:
        before = len(self.sources.problems)
        try:
            if not is_playbook(document := self.sources.document(path)):
                raise Unusable(f"'{name}' is no playbook, and only a playbook can be used.")
            used = self.read(document)
        except Broken:
            return None
        return None if any(p.severity == "error" for p in self.sources.problems[before:]) else used

    def _allow(self, levels: int) -> None:
        if levels > (most := self.sources.limits.uses_depth):
            raise Unusable(LimitExceeded("uses_depth", most, "The depth of `uses`").message)

    def _find(self, name: str, user: Path) -> Path:
        """Beside the playbook that uses it, or else anywhere among the definitions."""
        endings = ("",) if name.lower().endswith(SUFFIXES) else SUFFIXES
        for path in (beside(user, name + ending) for ending in endings):
            if not is_within_reach(path, user, self.sources):
                raise Unusable(f"'{name[:200]}' is outside the project.")
            if self.sources.is_file(path):
                return path
        if name in self._by_name:
            return self._by_name[name]
        near = [p.stem for p in self.sources.entries(user.parent) if p.suffix.lower() in SUFFIXES]
        advice = suggestion(name, [*near, *self._by_name])
        raise Unusable(f"There is no playbook named '{name[:200]}'.{advice}")

    @cached_property
    def _by_name(self) -> dict[str, Path]:
        files = [file for root in self.sources.library for file in self._files(root)]
        return {file.stem: file for file in reversed(files)}

    def _files(self, path: Path) -> Iterator[Path]:
        if not path.is_dir() and path.suffix.lower() in SUFFIXES:
            yield path
            return
        for entry in sorted(self.sources.entries(path), key=Path.is_dir):
            if not entry.is_dir():
                yield from [entry] if entry.suffix.lower() in SUFFIXES else []
            elif is_visible(entry.name) and not entry.is_symlink():
                yield from self._files(entry)


def _settings(process: Process) -> dict[str, object]:
    return {
        "mode": process.mode,
        "strict": process.strict,
        "agentInstructions": process.instructions,
        "allowSkipping": not process.allow_skipping,
        "requireExplicitApproval": process.gate_stages_under_enforce,
    }


def inlined(step: Step, prefix: str, stage: str) -> Step:
    """A used playbook's step under its user's name. Its expressions stay as they are."""
    action, routing = step.action, step.on_failure
    if isinstance(action, Group | Use):
        action = replace(action, steps=tuple(inlined(each, prefix, stage) for each in action.steps))
    if routes := tuple(replace(route, goto=prefix + route.goto) for route in step.routes):
        routing = routes[0] if isinstance(routing, Route) else routes
    return replace(
        step,
        name=prefix + step.name,
        stage=stage,
        action=action,
        on_failure=routing,
        after=step.after and tuple(prefix + name for name in step.after),
        depends_on=tuple(prefix + name for name in step.depends_on),
    )
