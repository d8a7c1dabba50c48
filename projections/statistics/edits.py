"""When a definition's runs switched to another version. A revert is such a change too."""

from datetime import datetime

from waypost.domain.core.events import RunStarted
from waypost.domain.core.vocabulary import Mode
from waypost.projections.tables import Row, Table

MAX_CHANGES = 200


class Edits(Row):
    changes: list[tuple[datetime, str]]
    """When each digest came into use, oldest first."""

    mode: Mode
    """The mode of the latest run. A setting can change it without any edit of the file."""


def apply(table: Table[Edits], started: RunStarted, at: datetime) -> None:
    edits = table[started.definition] = table.get(started.definition) or Edits([], started.mode)
    edits.mode = started.mode
    if not edits.changes or edits.changes[-1][1] != started.digest:
        edits.changes = [*edits.changes[1 - MAX_CHANGES :], (at, started.digest)]
