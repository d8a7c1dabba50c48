"""The text in a routine file: variables filled in, and conditions and commands checked."""

import re

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.numbers import Typed, plain_number
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.errors import InvalidInput, LimitExceeded
from waypost.domain.routine.conditions import read_condition
from waypost.domain.routine.protocol import command_line

NUMBER = "[0-9]{1,12}"
_VARIABLE = re.compile(r"\$\{([^${}|]{1,200})(?:\|([^${}]{0,50}))?\}")


class Filler:
    """Fills in variables. Each method takes a place in the file, and reports mistakes there."""

    def __init__(self, document: Document, sources: Sources) -> None:
        self.document = document
        self._sources = sources
        self._added = 0
        config = document.get("config")
        self._variables = {
            str(name): as_text(value)
            for name, value in (config.items() if isinstance(config, dict) else ())
            if not isinstance(value, dict | list | None)
        }

    def fill(self, text: str, *where: Key) -> str:
        return _VARIABLE.sub(lambda found: self._value(found, where), text)

    def condition(self, text: str, *where: Key) -> str:
        condition = self.fill(text, *where).strip()
        try:
            if condition:
                read_condition(condition)
        except InvalidInput as error:
            self.document.error(error.message, *where)
        return condition

    def line(self, text: str, *where: Key) -> str:
        """Fill in a command, dropping the line break with which a YAML block scalar ends."""
        try:
            return command_line(self.fill(text, *where).strip())
        except InvalidInput as error:
            self.document.error(error.message, *where)
            return ""

    def _value(self, found: re.Match[str], where: tuple[Key, ...]) -> str:
        value, change = self._variables.get(found[1].strip()), (found[2] or "").strip()
        if value is None:
            self.document.warn(f"{found[0]} is not in config, so it stays as written.", *where)
            return found[0]
        if change not in ("", "underscore"):
            self.document.error(f"'{change}' is no filter. The only one is 'underscore'.", *where)
        self._added += len(value)
        if self._added > (most := self._sources.limits.definition_bytes):
            refusal = LimitExceeded("definition_bytes", most, "The file, with variables filled in,")
            self._sources.fail(self.document.path, self.document.line(*where), refusal.message)
        return value.replace(" ", "_") if change else value


def as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Typed) and not value.text.replace(".", "").isdecimal():
        return str(plain_number(value))  # 0042 keeps its zeros, but 1_000 is sent as 1000
    return str(value).lower() if isinstance(value, bool) else str(value)
