"""Where each step was written, so that a mistake in the parsed form gets its line."""

from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake
from waypost.adapters.outbound.formats.syntax import Key


class Place(NamedTuple):
    document: Document
    where: tuple[Key, ...]


class Places:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.steps: dict[str, tuple[Key, ...]] = {"": ()}
        self.prompts: dict[str, Place] = {}

    def report(self, mistake: Mistake) -> None:
        if mistake.keys == ("prompt",):
            document, where = self.prompts[mistake.step]
        else:
            document, where = self._document, (*self.steps[mistake.step], *mistake.keys)
        document.report(mistake.severity, mistake.message, where, mistake.word)
