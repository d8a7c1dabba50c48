"""Data derived from other files, whose problems are reported at the original lines."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from waypost.adapters.outbound.formats.document import Document, Place, Severity
from waypost.adapters.outbound.formats.syntax import Key


class Derived(Document):
    def __init__(
        self, path: Path, name: str, data: Any, origin: Callable[[tuple[Key, ...]], Place]
    ) -> None:
        self.path = path
        self.name = name
        self.data = data
        self._origin = origin

    def origin(self, *where: Key) -> Place:
        return self._origin(where)

    def report(
        self, severity: Severity, message: str, where: tuple[Key, ...], word: str = ""
    ) -> None:
        """Report at the original place. Warnings about playbook style are dropped for other
        formats."""
        place = self.origin(*where)
        if severity == "error" or not place.is_translated:
            place.document.report(severity, message, place.where, word)
