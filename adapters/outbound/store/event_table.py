"""Reading the eventsourcing library's `stored_events` table, the same way on every backend.

The library's own queries fail on a damaged row, and give a run's events without their positions.
"""

from collections.abc import Sequence
from itertools import starmap
from typing import TypeVar

from waypost.adapters.outbound.store import schema
from waypost.adapters.outbound.store.database import Database
from waypost.adapters.outbound.store.last_seen import LastSeen
from waypost.application.eventstore import formats
from waypost.application.eventstore.ports import Notification, StoredEvent

T = TypeVar("T")

_NO_LIMIT = 2**62


class EventTable:
    """Each backend's subclass adds `insert_events`."""

    def __init__(self, database: Database) -> None:
        self._query = database.query
        self._position = database.position
        # A damaged row may hold anything. With its types right, it can be reported as damaged.
        self._select = (
            "SELECT CAST(coalesce(originator_id, '') AS TEXT), "
            "CAST(coalesce(originator_version, 0) AS BIGINT), CAST(coalesce(topic, '') AS TEXT), "
            f"{database.state}, {self._position} FROM stored_events"
        )
        self._format = int(schema.facts(database)["format"])
        self._settled_id = ""
        self._seen = LastSeen(database)

    @property
    def store_id(self) -> str:
        """The store's id. A restore can change it while the log is empty, so it is cached only
        after."""
        if self._settled_id:
            return self._settled_id
        is_settled = self.max_notification_id() > 0
        store_id: str = self._query("SELECT value FROM waypost_store WHERE name = 'id'")[0][0]
        self._settled_id = store_id if is_settled else ""
        return store_id

    def adopt_id(self, store_id: str) -> None:
        """Take the id of the store that a backup came from, so that derived run ids still match."""
        self._query("UPDATE waypost_store SET value = ? WHERE name = 'id'", (store_id,))

    def select_events(
        self,
        originator_id: str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[Notification]:
        where, parameters = _bounds("originator_version", ">", gt, lte)
        order = f"originator_version {'DESC' if desc else 'ASC'}"
        return self._rows(["originator_id = ?", *where], [originator_id, *parameters], order, limit)

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Notification]:
        above = ">=" if inclusive_of_start else ">"
        where, parameters = _bounds(self._position, above, start or 0, stop)
        if topics:
            where.append(f"topic IN ({','.join('?' * len(topics))})")
        return self._checked(self._rows(where, [*parameters, *topics], self._position, limit))

    def sizes_in_log(self, after: int, until: int | None, limit: int) -> list[int]:
        where, parameters = _bounds(self._position, ">", after, until)
        return self._sizes(where, [*parameters, limit], self._position)

    def sizes_in_run(
        self, run_id: str, after: int | None, until: int | None, limit: int
    ) -> list[int]:
        where, parameters = _bounds("originator_version", ">", after, until)
        where = ["originator_id = ?", *where]
        return self._sizes(where, [run_id, *parameters, limit], "originator_version")

    def max_notification_id(self) -> int:
        self._seen.require_stored()
        return self._query(f"SELECT max({self._position}) FROM stored_events")[0][0] or 0

    def last_event(self, run_id: str) -> Notification | None:
        return next(iter(self.select_events(run_id, desc=True, limit=1)), None)

    def run_ids(self, prefix: str, limit: int) -> list[str]:
        found: list[str] = []
        sql = "SELECT min(originator_id) FROM stored_events WHERE originator_id {} ?"
        run_id = self._query(sql.format(">="), (prefix,))[0][0]
        while run_id and run_id.startswith(prefix) and len(found) < limit:
            found.append(run_id)
            run_id = self._query(sql.format(">"), (run_id,))[0][0]
        return found

    def _higher_format_for(self, rows: Sequence[StoredEvent]) -> int | None:
        """The format that the store must be raised to, in the transaction that writes these."""
        if self._format == formats.LATEST_FORMAT:
            return None
        needed = formats.format_for(rows)
        return needed if needed > self._format else None

    def _sizes(self, where: list[str], parameters: list[object], order: str) -> list[int]:
        """Return the sizes of events. Both databases know a blob's length without loading it."""
        sql = f"SELECT length(state) FROM stored_events WHERE {' AND '.join(where)}"
        rows = self._query(f"{sql} ORDER BY {order} LIMIT ?", parameters)
        return self._checked([size or 0 for (size,) in rows])

    def _checked(self, newer: list[T]) -> list[T]:
        """Return newer rows. If there are none, first check that the log has not been rewound."""
        if not newer:
            self._seen.require_stored()
        return newer

    def _rows(
        self, where: list[str], parameters: list[object], order: str, limit: int | None
    ) -> list[Notification]:
        sql = f"{self._select} WHERE {' AND '.join(where)} ORDER BY {order} LIMIT ?"
        rows = self._query(sql, [*parameters, _NO_LIMIT if limit is None else limit])
        found = list(starmap(Notification, rows))
        if found and found[-1].id > self._seen.event[0]:
            self._seen.require_stored()  # otherwise these rows may belong to a different history
            self._seen.advance(found[-1].id, found[-1].state)
        return found


def _bounds(
    column: str, above: str, low: int | None, high: int | None
) -> tuple[list[str], list[int]]:
    given = {f"{column} {above} ?": low, f"{column} <= ?": high}
    bounds = {condition: value for condition, value in given.items() if value is not None}
    return list(bounds), list(bounds.values())
