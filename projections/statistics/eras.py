"""A definition's totals in two parts, so that findings can be about its current version alone.

An era lasts until a run starts with another version. Each event is still counted only once.
"""

from datetime import datetime
from sys import maxsize
from typing import Any

from msgspec import Struct

from waypost.domain.core.vocabulary import Kind
from waypost.projections.statistics import totals as bounds
from waypost.projections.statistics.totals import OTHER, StepTotals, Totals, Version
from waypost.projections.tables import Row, T

ASIDE = -1
"""The era of a run that an experiment gave the variant."""

_HIGHEST = {"longest_ms", "most_rounds", "number"}


class Eras(Row):
    current: Totals
    others: Totals
    number: int = 0

    @classmethod
    def of(cls, definition: str, kind: Kind, digest: str) -> "Eras":
        return cls(Totals(definition, kind, digest), Totals(definition, kind, digest))

    def part(self, era: int) -> Totals:
        return self.current if era == self.number else self.others

    def whole(self) -> Totals:
        """Return a copy of the totals, pooled over all versions."""
        return _pooled(_copy(self.others), self.current)

    def ends_with(self, digest: str, is_variant: bool) -> bool:
        """Whether the start of such a run ends the current era."""
        return digest != self.current.digest and not is_variant

    def add_run(self, kind: Kind, digest: str, at: datetime, is_variant: bool) -> int:
        """Count a run's start, and return its era."""
        if self.ends_with(digest, is_variant):
            self.others = _pooled(self.others, self.current)
            self.current, self.number = (
                Totals(self.current.definition, kind, digest),
                self.number + 1,
            )
        era = ASIDE if is_variant else self.number
        totals = self.part(era)
        if digest not in totals.versions:
            known = self.others.versions | self.current.versions
            latest = max((version.number for version in known.values()), default=0)
            first = known.get(digest) or Version(latest + 1, at)
            totals.versions[digest] = Version(first.number, first.first_at)
        totals.runs += 1
        totals.versions[digest].runs += 1
        return era


def _pooled(into: Totals, more: Totals) -> Totals:
    most_keys = dict.fromkeys(("skip_reasons", "missing", "instead"), bounds.MAX_REASONS)
    most_keys |= {"versions": maxsize}
    if into.paths + more.paths > bounds.MAX_PATHS:
        most_keys |= dict.fromkeys(("followers", "first_steps"), 0)
    _add(into, more, most_keys)
    into.paths = len(into.first_steps) + sum(len(step.followers) for step in into.steps.values())
    into.days = dict(sorted(into.days.items())[-bounds.MAX_DAYS :])
    versions = sorted(into.versions.items(), key=lambda item: item[1].number)
    into.versions = dict(versions[-bounds.MAX_VERSIONS :])
    return into


def _add(into: Any, more: Any, most_keys: dict[str, int], name: str = "") -> Any:
    """Add counts at any depth. For any other value, such as a digest, the later one wins."""
    if into is None and isinstance(more, StepTotals):
        into = StepTotals()
    if into is None or more is None:
        return _copy(more) if into is None else into
    if isinstance(into, Struct):
        for field in into.__struct_fields__:
            setattr(into, field, _add(getattr(into, field), getattr(more, field), most_keys, field))
        return into
    if isinstance(into, dict):
        for key, value in more.items():
            fits = key in into or len(into) < most_keys.get(name, bounds.MAX_NAMES)
            place = key if fits or not isinstance(key, str) else OTHER
            into[place] = _add(into.get(place), value, most_keys)
        return into
    if isinstance(into, int | float):
        return max(into, more) if name in _HIGHEST else into + more
    return more


def _copy(value: T) -> T:
    from copy import deepcopy  # a hook never gets here, and this import would cost it a millisecond

    return deepcopy(value)
