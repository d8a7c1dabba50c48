"""A mistake, located by its step and key. The reader maps those to a line."""

from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Severity
from waypost.adapters.outbound.formats.syntax import Key


class Mistake(NamedTuple):
    severity: Severity
    message: str
    step: str
    """Empty for the workflow as a whole."""
    keys: tuple[Key, ...] = ()
    """The path of keys, as a playbook names them. A step's question or reason is its `prompt`."""
    word: str = ""
    """Text within the value, which picks the line if the value has several."""
    of_any_format: bool = False
    """Whether the warning also applies to a file that was translated from another format."""


def error(message: str, step: str, *keys: Key) -> Mistake:
    return Mistake("error", message, step, keys)


def warning(message: str, step: str, *keys: Key) -> Mistake:
    return Mistake("warning", message, step, keys)
