"""Finding and counting open runs at a cost that does not grow with their number."""

from collections.abc import Callable
from datetime import datetime

from waypost.application.eventstore.saved_projection import SavedProjection
from waypost.application.eventstore.saved_table import by_tag
from waypost.projections.runs.open_runs import OpenGroup
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import RunSummary


class OpenRuns:
    """The open runs of some groups."""

    def __init__(self, overview: SavedProjection[Overview], groups: list[OpenGroup]) -> None:
        self._overview = overview
        self._groups = sorted(groups, key=lambda group: group.last_at, reverse=True)

    @classmethod
    def of(cls, overview: SavedProjection[Overview], definition: str | None) -> "OpenRuns":
        groups = overview.rows(lambda o: o.open_groups, tag=definition or False)
        return cls(overview, list(groups.values()))

    def __len__(self) -> int:
        return sum(group.count for group in self._groups)

    @property
    def definitions(self) -> list[str]:
        return list(dict.fromkeys(group.definition for group in self._groups))

    def where(self, wanted: Callable[[OpenGroup], bool]) -> "OpenRuns":
        return OpenRuns(self._overview, list(filter(wanted, self._groups)))

    def by_actor(self, actor: str) -> tuple["OpenRuns", "OpenRuns"]:
        """Those that an actor started, and the rest."""
        return self.where(lambda g: g.actor == actor), self.where(lambda g: g.actor != actor)

    def latest(self, limit: int) -> list[RunSummary]:
        """The latest touched first."""

        def query(overview: Overview) -> list[RunSummary]:
            highest = by_tag(overview.runs)
            found: list[RunSummary] = []
            for group in self._groups:
                if len(found) == limit and (not found or found[-1].last_at >= group.last_at):
                    break
                found += highest(*group.tags, limit)
                found.sort(key=lambda run: run.last_at, reverse=True)
                del found[limit:]
            return found

        return self._overview.read(query, poll=False) if self._groups else []

    def touched_after(self, at: datetime) -> list[RunSummary]:
        groups = [group for group in self._groups if group.last_at > at]

        def query(overview: Overview) -> list[RunSummary]:
            highest = by_tag(overview.runs)
            return [run for group in groups for run in highest(*group.tags_after(at), group.count)]

        return self._overview.read(query, poll=False) if groups else []

    def all(self) -> list[RunSummary]:
        return self.latest(len(self))
