"""Finding the playbooks that a playbook uses, and inlining them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from waypost.adapters.outbound.formats.derived import Derived
from waypost.adapters.outbound.formats.document import Broken, Document, lookup
from waypost.adapters.outbound.formats.playbooks.locating import Locator, Unusable
from waypost.adapters.outbound.formats.playbooks.opening import as_playbook
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Group, Route, Step, Use


class Used(NamedTuple):
    process: Process
    levels: int
    """How many levels of `uses` it holds."""


class Uses:
    """Resolves `uses` for one top-level playbook. Every file is read through its `Sources`."""

    def __init__(self, sources: Sources, read: Callable[[Document, "Uses"], Process]) -> None:
        self.sources = sources
        self._read = read
        self._locator = Locator(sources)
        self._done: dict[Path, Used | None] = {}
        self._open: dict[Path, int] = {}
        """The files that are being read, outermost first, each with its levels so far."""

    def read(self, document: Document) -> Used | None:
        """Read a used playbook. None if the document is not a playbook."""
        if (book := as_playbook(document, self.sources)) is None:
            return None
        self._open[path := document.path.resolve()] = 0
        try:
            return Used(self._read(book, self), self._open[path])
        finally:
            del self._open[path]

    def playbook(
        self, name: str | dict[str, Any], document: Document, *where: Key
    ) -> Process | None:
        if isinstance(name, dict):
            title = str(lookup(name, "name") or document.name)
            part = Derived(document.path, title, name, lambda keys: document.origin(*where, *keys))
            return self._read(part, self)
        try:
            user = document.origin(*where).document.path
            process, levels = self._used(name, self._locator.find(name, user))
            self._allow(levels + 1)
        except Unusable as why:
            document.error(str(why), *where)
            return None
        except LimitExceeded as too_deep:
            if len(self._open) > 1:  # the files on the way down are sound by themselves
                raise
            document.error(too_deep.message, *where)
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
            if (used := self.read(self.sources.document(path))) is None:
                raise Unusable(f"'{name}' is no playbook, and only a playbook can be used.")
        except Broken:
            return None
        return None if any(p.severity == "error" for p in self.sources.problems[before:]) else used

    def _allow(self, levels: int) -> None:
        if levels > (most := self.sources.limits.uses_depth):
            raise LimitExceeded("uses_depth", most, "The depth of `uses`")


def _settings(process: Process) -> dict[str, object]:
    return {
        "mode": process.mode,
        "strict": process.strict,
        "agentInstructions": process.instructions,
        "allowSkipping": not process.allow_skipping,
        "requireExplicitApproval": process.gate_stages_under_enforce,
    }


def inlined(step: Step, prefix: str, stage: str) -> Step:
    """Prefix a used playbook's step with the using step's name. Its expressions are unchanged."""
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
