"""A mistake, placed by its step and its key. A reader knows on which line those stand."""

from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Severity
from waypost.adapters.outbound.formats.syntax import Key


class Mistake(NamedTuple):
    severity: Severity
    message: str
    step: str
    """Empty for the workflow as a whole."""
    keys: tuple[Key, ...] = ()
    """As a playbook names them. A step's question or reason is its `prompt`."""
    word: str = ""
    """A piece of the value, which picks the line of a text that has several."""
    of_any_format: bool = False
    """Whether the warning is also for the author of a file that was translated."""


def error(message: str, step: str, *keys: Key) -> Mistake:
    return Mistake("error", message, step, keys)


def warning(message: str, step: str, *keys: Key) -> Mistake:
    return Mistake("warning", message, step, keys)
