"""The simulation's side of the file protocol, with optional faults."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from time import monotonic, time_ns
from typing import Any

import msgspec
from msgspec import Struct

from waypost.adapters.outbound.bridge.mailbox import Mailbox, draft_of
from waypost.adapters.outbound.simulation.kitchen import Failed, Kitchen
from waypost.domain.routine.protocol import word_of

STATE_SECONDS = 0.6
TILE_SECONDS = 0.02
TORN_SECONDS = 0.1


class Manner(Struct, kw_only=True):
    """How the simulation behaves. An `old` program has no request ids, and reads one as an
    argument."""

    poll_ms: float = 5
    delay_ms: float = 0
    silent: bool = False
    torn: bool = False
    old: bool = False


class Simulation:
    def __init__(self, box: Mailbox, manner: Manner, heard: Callable[[str], None]) -> None:
        """`heard` is called with each command as it is taken."""
        self.kitchen = Kitchen()
        self.manner = manner
        self.stop = Event()
        self._box = box
        self._heard = heard
        self._walked = self._published = monotonic()
        self._publish()

    def run(self) -> None:
        while not self.stop.wait(self.manner.poll_ms / 1_000):
            if (line := self._take()) is not None:
                self._heard(line)
                self._answer(line)
            if (
                self.kitchen.place != self.kitchen.goal
                and monotonic() > self._walked + TILE_SECONDS
            ):
                self._walked = monotonic()
                self.kitchen.walk()
                self._publish()
            elif monotonic() > self._published + STATE_SECONDS:
                self._publish()

    def _take(self) -> str | None:
        """Take a command. It is renamed first, so it is either taken or withdrawn, never both."""
        try:
            taken = self._box.command.replace(self._box.beside("taken"))
        except (FileNotFoundError, PermissionError):
            return None
        line = taken.read_text("utf-8-sig", "replace").strip()
        taken.unlink()
        return line

    def _answer(self, line: str) -> None:
        reply: dict[str, Any] = {"command": word_of(line), "status": "success"}
        if not self.manner.old and (tagged := re.fullmatch(r"(.*) --rid=(\w+)", line)):
            line, reply["request_id"] = tagged.groups()
        self.stop.wait(self.manner.delay_ms / 1_000)
        try:
            reply["result"] = self.kitchen.obey(word_of(line), line.partition(" ")[2].strip())
        except Failed as error:
            reply |= {"status": "failed", "error": str(error)}
        self._publish()
        if self.manner.silent:
            return
        reply["timestamp"] = datetime.now(UTC) if self.manner.old else time_ns() // 1_000_000
        content = msgspec.json.encode(reply)
        if self.manner.torn:
            self._box.response.write_bytes(content[: len(content) // 2])
            self.stop.wait(TORN_SECONDS)
            self._box.response.write_bytes(content)
        else:
            self._put(self._box.response, content)

    def _publish(self) -> None:
        self._published = monotonic()
        self._put(self._box.state, msgspec.json.encode(self.kitchen.state()))

    def _put(self, path: Path, content: bytes) -> None:
        draft = draft_of(path, content)
        for _ in range(100):
            with suppress(PermissionError):  # Windows will not replace a file that is being read
                draft.replace(path)
                return
            self.stop.wait(0.001)
        draft.replace(path)
