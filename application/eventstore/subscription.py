"""Following the log as it grows, for projections that users write."""

from eventsourcing.persistence import Tracking
from eventsourcing.projection import ApplicationSubscription

from waypost.application.eventstore.application import WaypostApplication
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.ports import Recorder
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.record import Record


class VerifiedSubscription(ApplicationSubscription[str]):
    """Gives each record with its tracking position. A changed event comes as `Unreadable`."""

    def __init__(self, application: WaypostApplication, log: Recorder, after: int) -> None:
        last = log.max_notification_id()
        if not isinstance(after, int) or not 0 <= after <= last:
            raise InvalidInput(
                "No such position",
                f"after is a position from 0 to {last}, where the log ends, and not {after!r}. "
                "If it was saved from another store, rebuild the projection from 0.",
            )
        super().__init__(application, gt=after)
        self._chains = Chains(log)

    def __next__(self) -> tuple[Record, Tracking]:  # type: ignore[override]
        (record,) = self._chains.read([next(self.subscription)])  # type: ignore[list-item]
        return record, Tracking(self.name, record.position)
