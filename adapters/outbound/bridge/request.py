"""Sending one command, and recognising its reply among whatever the response file holds.

Whether a reply is new is decided from the files alone. A reply's `timestamp` has several formats
and comes from another clock, so it is passed on but never read.
"""

from collections.abc import Callable
from contextlib import suppress
from time import time_ns

from waypost.adapters.outbound.bridge.mailbox import Mailbox, Sighting, draft_of, sight
from waypost.adapters.outbound.bridge.unanswered import UnansweredCommands
from waypost.adapters.outbound.formats.stamps import stamp
from waypost.application.routines.ports import REPLY_MS
from waypost.application.routines.watching import polls
from waypost.domain.routine.protocol import Reply, word_of

PICKUP_SECONDS = 1.5
MAX_POLL_SECONDS = 0.02
USUAL_SECONDS = REPLY_MS / 1_000


class Request:
    """One command in flight. Use it only under the bridge's lock. `tag` is the request id, if
    any."""

    def __init__(self, box: Mailbox, line: str, tag: str) -> None:
        self._box = box
        self._line = f"{line} --rid={tag}" if tag else line
        self._word = word_of(line)
        self._unanswered = UnansweredCommands(box.beside("owed"))
        self._seen: Sighting | None = None
        self._command_link = box.beside("sent")
        self._earliest_ns = 0
        """A reply written before this is not the command's own."""

        self._taken = False
        self._owed = False
        """An earlier command with the same word has not been answered yet."""

        self.state_before = stamp(str(box.state))

    def post(self) -> None:
        self._clear_the_way()
        self._seen = before = sight(self._box.response)
        if before and (reply := self._box.reply_in(before)):
            self._unanswered.mark_answered(word_of(reply.command), before.written_ns)
        self._owed = self._word in self._unanswered
        draft = draft_of(self._box.command, f"{self._line}\n".encode())
        # File times are coarse. Within one tick, a reply identical to the last would look old.
        for _ in polls(MAX_POLL_SECONDS):
            self._earliest_ns = draft.stat().st_mtime_ns
            if not before or self._earliest_ns != before.written_ns:
                break
            draft.touch()
        self._unanswered.add(self._word, self._earliest_ns)
        self._unanswered.save()
        if self._owed:
            # A busy program writes its late reply and takes the next command between two polls. On
            # POSIX, the change time of a second link says which of the two came first.
            with suppress(OSError):
                self._command_link.unlink(missing_ok=True)
                self._command_link.hardlink_to(draft)
        draft.replace(self._box.command)

    def wait(self, seconds: float, stopped: Callable[[], bool]) -> Reply:
        reply = self._listen(seconds, stopped)
        if reply is None and not self._taken and self._withdraw():
            ms = min(seconds, PICKUP_SECONDS) * 1_000
            why = f"Nothing took {self._box.command} in {ms:,.0f} ms, so it was removed."
            reply = Reply(self._word, "undelivered", error=why)
        if reply and not (self._owed and reply.status == "undelivered"):
            self._unanswered.drop(self._word)
        with suppress(OSError):
            self._unanswered.save()
            self._command_link.unlink(missing_ok=True)
        why = f"The program took the command and gave no reply in {seconds * 1_000:,.0f} ms."
        return reply or Reply(self._word, "timeout", error=why)

    def _listen(self, seconds: float, stopped: Callable[[], bool]) -> Reply | None:
        """Wait for the reply.

        If an earlier command is still unanswered, the first reply may be its, so wait for a second.
        """
        first, deadline = None, seconds
        for gone in polls(seconds, MAX_POLL_SECONDS):
            if reply := self._look():
                if first or not self._owed or reply.request_id:
                    return reply
                first, deadline = reply, gone + USUAL_SECONDS
            overdue = not self._taken and gone > PICKUP_SECONDS
            if overdue or gone > deadline or (gone > USUAL_SECONDS and stopped()):
                break
        return first

    def _look(self) -> Reply | None:
        # Read the response first: one written while the command file still existed is not its
        # reply.
        now = sight(self._box.response)
        if not self._taken:
            state = stamp(str(self._box.state))
            self._taken = not self._box.command.exists()
            self.state_before = self.state_before if self._taken else state
        if now is None or now == self._seen:
            return None
        self._seen, reply = now, self._box.reply_in(now)
        if reply is None:
            return None
        if reply.request_id:
            return reply if self._line.endswith(f"--rid={reply.request_id}") else None
        if (word := word_of(reply.command)) != self._word:
            self._unanswered.mark_answered(word, now.written_ns)
        elif self._taken and now.written_ns >= self._taken_ns():
            return reply
        else:
            self._owed = False
        return None

    def _taken_ns(self) -> int:
        """The earliest that the program can have taken the command."""
        if self._owed:
            with suppress(OSError):
                self._earliest_ns = max(self._earliest_ns, self._command_link.stat().st_ctime_ns)
        return self._earliest_ns

    def _clear_the_way(self) -> None:
        """Clear a command left by a killed sender, after giving the program time to take it."""
        if left := sight(self._box.command):
            age = max(0, time_ns() - left.written_ns) / 1e9
            for _ in polls(PICKUP_SECONDS - age, MAX_POLL_SECONDS):
                if not self._box.command.exists():
                    break
            word = word_of(left.content.decode(errors="replace"))
            self._unanswered.drop(word) if self._withdraw() else self._unanswered.add(
                word, left.written_ns
            )

    def _withdraw(self) -> bool:
        """Take the command back by deleting its file. False if the program has already taken it."""
        try:
            self._box.command.unlink()
        except OSError:
            return False
        return True
