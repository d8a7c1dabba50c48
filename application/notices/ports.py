"""The ports for sending notices."""

from typing import Protocol

from msgspec import Struct


class Notice(Struct, frozen=True):
    title: str
    body: str


class Receiver(Protocol):
    @property
    def key(self) -> str:
        """An id for the receiver that is the same in every process, and contains no secret."""

    @property
    def is_busy(self) -> bool: ...

    def send(self, notices: list[Notice]) -> None:
        """Start sending and return at once. The sending continues even if this process ends."""

    def faults(self) -> list[str]:
        """Return the errors since the last call. They contain no secret."""


class Memos(Protocol):
    """Values that all processes on a store share."""

    def get(self, name: str) -> str | None: ...

    def put(self, name: str, value: str) -> None: ...

    def swap(self, name: str, seen: str | None, value: str) -> bool:
        """Write a value, unless another process has changed the one that was `seen`."""
