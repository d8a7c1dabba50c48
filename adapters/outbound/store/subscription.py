"""Following the log by polling. SQLite cannot notify, and polling survives a broken connection."""

from collections import deque
from collections.abc import Sequence
from time import sleep

from eventsourcing.persistence import ApplicationRecorder, Notification, Subscription

POLL_SECONDS = 0.05
FETCH = 50
"""Few enough that the largest events fit in memory."""


class PollingSubscription(Subscription[ApplicationRecorder]):
    def __init__(
        self, recorder: ApplicationRecorder, gt: int | None = None, topics: Sequence[str] = ()
    ) -> None:
        super().__init__(recorder, gt, topics)
        self._fetched: deque[Notification] = deque()

    def __next__(self) -> Notification:
        while not self._has_been_stopped:
            if self._fetched:
                notification = self._fetched.popleft()
                self._last_notification_id = notification.id
                return notification
            after = self._last_notification_id
            self._fetched += self._recorder.select_notifications(
                after, FETCH, topics=self._topics, inclusive_of_start=False
            )
            if not self._fetched:
                sleep(POLL_SECONDS)
        raise StopIteration
