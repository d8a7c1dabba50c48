"""A child's pipes, each served by a thread so that a full one blocks nothing."""

from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import IO

from waypost.adapters.outbound.processes.command import Output

CHUNK = 65_536


class Tail:
    """Reads a pipe to its end, and keeps the last bytes. A missing pipe reads as empty."""

    def __init__(
        self, pipe: IO[bytes] | None, keep: int, copy: Callable[[bytes], None] | None = None
    ) -> None:
        self._copy = copy
        self.size = 0
        self._keep = keep
        self._kept = bytearray()
        self._reader = Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def ends_within(self, seconds: float) -> bool:
        self._reader.join(seconds)
        return not self._reader.is_alive()

    def output(self) -> Output:
        data = bytes(self._kept)
        return Output(data, max(0, self.size - len(data)))

    def _read(self, pipe: IO[bytes] | None) -> None:
        if pipe is None:
            return
        with pipe:
            while chunk := pipe.read(CHUNK):
                self.size += len(chunk)
                self._kept += chunk
                del self._kept[: max(0, len(self._kept) - self._keep)]
                if self._copy:
                    self._copy(chunk)


def by_line(take: Callable[[bytes], None]) -> Callable[[bytes], None]:
    """Turn a stream's chunks into its whole lines."""
    unread = bytearray()

    def split(chunk: bytes) -> None:
        unread.extend(chunk)
        if b"\n" in chunk:
            *lines, rest = bytes(unread).split(b"\n")
            unread[:] = rest
            for line in lines:
                take(line)

    return split


def feed(pipe: IO[bytes], data: bytes) -> None:
    """Write to an unbuffered pipe and close it. The child need not read it all."""

    def write() -> None:
        left = memoryview(data)
        with suppress(OSError), pipe:
            while left:
                left = left[pipe.write(left) :]

    Thread(target=write, daemon=True).start()
