"""Assigning a scenario's entries to the visits that a run makes."""

from collections import Counter
from collections.abc import Iterator

from waypost.application.scenarios.scenario import Entry, Remark, Scenario
from waypost.application.wording import times
from waypost.domain.workflow.graph import Instance


class Script:
    def __init__(self, scenario: Scenario) -> None:
        self._steps = scenario.steps
        self._dealt = Counter[str]()
        self._current: dict[str, Entry] = {}

    def entry(self, instance: Instance) -> Entry:
        """A visit's entry. It is assigned on first use, so entries follow the path's order."""
        if instance.key not in self._current:
            name = instance.key if instance.key in self._steps else instance.step.name
            given, used = self._steps.get(name, Entry()), self._dealt[name]
            self._dealt[name] += 1
            if isinstance(given, tuple):
                given = given[used] if used < len(given) else Entry()
            self._current[instance.key] = given
        return self._current[instance.key]

    def begin_visit(self, instance: Instance) -> None:
        self._current.pop(instance.key, None)

    def unused(self) -> Iterator[Remark]:
        for name, given in self._steps.items():
            used, where = self._dealt[name], ("steps", name)
            if not used:
                yield Remark(f"The run never came to '{name}'.", where, "warning")
            elif isinstance(given, tuple) and used < len(given):
                message = f"'{name}' has {len(given):,} entries, and was taken {times(used)}."
                yield Remark(message, (*where, used), "warning")
