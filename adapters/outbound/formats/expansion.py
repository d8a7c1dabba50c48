"""Measuring a definition's pinned size, in which shared text counts once for each step."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from waypost.adapters.outbound.formats.numbers import plain_number
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.core.errors import LimitExceeded

T = TypeVar("T")
UNSTORABLE = (TypeError, UnicodeEncodeError, OverflowError)

encode = msgspec.json.Encoder(enc_hook=plain_number).encode


class Expansion:
    """Counts a definition's parts as they are built, to refuse it before it fills the memory."""

    def __init__(self, path: Path, sources: Sources) -> None:
        self._path = path
        self._sources = sources
        self._size = 0

    def counted(self, part: T) -> T:
        with suppress(*UNSTORABLE):  # reported when the whole definition is encoded
            self.add(len(encode(part)))
        return part

    def add(self, size: int) -> None:
        self._size += size
        if self._size > (most := self._sources.limits.expanded_bytes):
            what = "The definition, with shared text counted at each use,"
            self._sources.fail(self._path, 1, LimitExceeded("expanded_bytes", most, what).message)
