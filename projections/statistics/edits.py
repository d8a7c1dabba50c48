"""When a definition's runs went over to another version. A revert is such a change too."""

from datetime import datetime

from waypost.domain.core.events import RunStarted
from waypost.domain.core.vocabulary import Mode
from waypost.projections.tables import Row, Table

MAX_CHANGES = 200


class Edits(Row):
    changes: list[tuple[datetime, str]]
    """When each digest took over, the latest last."""

    mode: Mode
    """That of the latest run. A setting can change it with no edit of the file."""


def apply(table: Table[Edits], started: RunStarted, at: datetime) -> None:
    edits = table[started.definition] = table.get(started.definition) or Edits([], started.mode)
    edits.mode = started.mode
    if not edits.changes or edits.changes[-1][1] != started.digest:
        edits.changes = [*edits.changes[1 - MAX_CHANGES :], (at, started.digest)]
