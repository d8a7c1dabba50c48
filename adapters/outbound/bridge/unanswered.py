"""The replies that the program still owes."""

from contextlib import suppress
from pathlib import Path

import msgspec


class UnansweredCommands:
    """Unanswered command words and when each was sent, in a file that outlives a killed sender."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sent: dict[str, int] = {}
        with suppress(OSError, ValueError):
            self._sent = msgspec.json.decode(path.read_bytes(), type=dict[str, int])

    def __contains__(self, word: str) -> bool:
        return word in self._sent

    def add(self, word: str, sent_ns: int) -> None:
        self._sent[word] = sent_ns

    def drop(self, word: str) -> None:
        self._sent.pop(word, None)

    def mark_answered(self, word: str, answered_ns: int) -> None:
        if word in self._sent and answered_ns >= self._sent[word]:
            self.drop(word)

    def save(self) -> None:
        if self._sent:
            self._path.write_bytes(msgspec.json.encode(self._sent))
        else:
            self._path.unlink(missing_ok=True)
