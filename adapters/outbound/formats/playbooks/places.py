"""Where each step was written, so that a mistake in the parsed form gets its line."""

from waypost.adapters.outbound.formats.document import Document, Place
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake
from waypost.adapters.outbound.formats.syntax import Key


class Places:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.steps: dict[str, tuple[Key, ...]] = {"": ()}
        self.prompts: dict[str, Place] = {}

    def report(self, mistake: Mistake) -> None:
        place = Place(self._document, (*self.steps[mistake.step], *mistake.keys))
        if mistake.keys == ("prompt",):
            place = self.prompts[mistake.step]
        if mistake.of_any_format:
            place = place.document.origin(*place.where)
        place.document.report(mistake.severity, mistake.message, place.where, mistake.word)
