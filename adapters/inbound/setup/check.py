"""One line of `waypost doctor`."""

from typing import Literal

from msgspec import Struct


class Check(Struct, frozen=True):
    status: Literal["ok", "warning", "error", "unchecked"]
    subject: str
    message: str
    fix: str = ""
