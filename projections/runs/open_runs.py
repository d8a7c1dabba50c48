"""Open runs in groups, so that the latest few are found and all are counted without a scan."""

from datetime import datetime
from functools import lru_cache
from hashlib import sha256

from waypost.domain.core.vocabulary import Kind
from waypost.projections.runs.summary import RunSummary
from waypost.projections.tables import Row, Table

_DIGITS = 18

FINISHED_TAGS = ("z" + "0" * _DIGITS, "z" + "9" * _DIGITS)
"""The range that holds the tags of finished runs, above those of every group."""


class OpenGroup(Row):
    """The open runs that one actor started from one definition."""

    kind: Kind
    definition: str
    actor: str
    count: int
    last_at: datetime
    """An upper bound on when any of the group's runs was last touched."""

    @property
    def tags(self) -> tuple[str, str]:
        """The range that holds the tags of its runs."""
        key = _key(self.kind, self.definition, self.actor)
        return key + "0" * _DIGITS, key + "9" * _DIGITS

    def tags_after(self, at: datetime) -> tuple[str, str]:
        key = _key(self.kind, self.definition, self.actor)
        return key + _time(at + datetime.resolution), self.tags[1]


def tag_of(run: RunSummary) -> str:
    """An open run's group and time. Hex digits of one width sort alike under every collation.

    A finished run's id follows its time, since many imported runs may share one.
    """
    if run.finished:
        return f"z{_time(run.last_at)}{run.run_id}"
    return _key(run.kind, run.definition, run.actor) + _time(run.last_at)


def _time(at: datetime) -> str:
    return str(max(0, round(at.timestamp() * 1e6))).zfill(_DIGITS)


def regroup(groups: Table[OpenGroup], run: RunSummary, opened: int) -> None:
    """Note that a run was touched, and that it has opened (1), finished (-1) or neither (0)."""
    key = _key(run.kind, run.definition, run.actor)
    if not (group := groups.get(key)):
        group = groups[key] = OpenGroup(run.kind, run.definition, run.actor, 0, run.last_at)
    group.count += opened
    if run.last_at > group.last_at:
        group.last_at = run.last_at
    if not group.count:
        del groups[key]


@lru_cache(maxsize=4096)
def _key(kind: Kind, definition: str, actor: str) -> str:
    return sha256(ascii((kind, definition, actor)).encode()).hexdigest()[:16]
