"""Sending each notice once, however many servers share the store.

The store holds the log position that each receiver has reached. A server advances that position
before it sends, so a notice can be lost if its receiver fails, but is never repeated.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from waypost.application.eventstore import codec
from waypost.application.notices.occasions import TOPICS, notice_of
from waypost.application.notices.ports import Memos, Notice, Receiver
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import StoreError

MAX_AT_ONCE = 20
NOTE_EVERY = 5_000
"""With nothing to send, the position is still saved after this many events."""

DEFAULT_CONSOLE = "http://127.0.0.1:8770/ui/"
_CONSOLE = "console"


class Notices:
    def __init__(
        self,
        workspace: Workspace,
        memos: Memos,
        receivers: Sequence[Receiver],
        occasions: Collection[str],
        console_url: str,
    ) -> None:
        self.receivers = receivers
        self._workspace, self._memos = workspace, memos
        self._occasions, self._console_url = occasions, console_url
        self._since = workspace.log.max_notification_id() if receivers else 0
        self._read: dict[str, int] = {}

    def link_to(self, inbox: str) -> None:
        """Make every server's notices link to this console, unless the settings name another.

        A team's console is not replaced by one that a member opens on their own machine.
        """
        with suppress(StoreError):
            known = self._memos.get(_CONSOLE) or ""
            if known != inbox and (inbox.startswith("https") or not known.startswith("https")):
                self._memos.put(_CONSOLE, inbox)

    def send_due(self, last_call: bool = False) -> list[str]:
        """Send each idle receiver its pending notices, and return any errors."""
        for receiver in self.receivers:
            if last_call or not receiver.is_busy:
                self._serve(receiver)
        return [fault for receiver in self.receivers for fault in receiver.faults()]

    def _serve(self, receiver: Receiver) -> None:
        memo, memos = f"told.{receiver.key}", self._memos
        if (seen := memos.get(memo)) is None:  # a new receiver gets no notices about earlier events
            memos.swap(memo, None, str(self._since))
            seen = memos.get(memo) or "0"
        notices, reached = self._after(max(int(seen), self._read.get(memo, 0)))
        if notices or reached - int(seen) >= NOTE_EVERY:
            if not memos.swap(memo, seen, str(reached)):
                return
            if notices:
                receiver.send(notices)
        self._read[memo] = reached

    def _after(self, position: int) -> tuple[list[Notice], int]:
        notices: list[Notice] = []
        for row in (row for page in self._workspace.pages(position) for row in page):
            position = row.id
            if row.topic in TOPICS:
                record = codec.decode(row)
                notice = notice_of(self._workspace, record, self._occasions, self._console())
                notices += [notice] if notice else []
            if len(notices) == MAX_AT_ONCE:
                break
        return notices, position

    def _console(self) -> str:
        if given := self._console_url.partition("?")[0].rstrip("/").removesuffix("/ui"):
            return f"{given}/ui/"
        return self._memos.get(_CONSOLE) or DEFAULT_CONSOLE
