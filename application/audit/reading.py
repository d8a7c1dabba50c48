"""One run's rows and records, readable more than once in bounded memory."""

from collections.abc import Iterator

from waypost.application.eventstore import codec
from waypost.application.eventstore.paging import run_pages
from waypost.application.eventstore.ports import Notification, Recorder
from waypost.domain.core.record import Record


class RunReading:
    """Reads a run up to a position in the log. A run that fits one page is read only once."""

    def __init__(self, log: Recorder, run_id: str, until: int) -> None:
        self._log, self._run_id, self._until = log, run_id, until
        self._whole: list[tuple[Notification, Record]] | None = None

    def __iter__(self) -> Iterator[Record]:
        return (record for _, record in self.with_rows())

    def with_rows(self) -> Iterator[tuple[Notification, Record]]:
        return self._read() if self._whole is None else iter(self._whole)

    def _read(self) -> Iterator[tuple[Notification, Record]]:
        pages, pairs = 0, []
        for page in run_pages(self._log, self._run_id):
            pairs = [(row, codec.decode(row)) for row in page if row.id <= self._until]
            pages += 1
            yield from pairs
        self._whole = pairs if pages <= 1 else None
