"""What sending notices needs from outside."""

from typing import Protocol

from msgspec import Struct


class Notice(Struct, frozen=True):
    title: str
    body: str


class Receiver(Protocol):
    @property
    def key(self) -> str:
        """The same in every process, and free of secrets."""

    @property
    def is_busy(self) -> bool: ...

    def send(self, notices: list[Notice]) -> None:
        """Returns at once. The sending goes on even if this process ends."""

    def faults(self) -> list[str]:
        """What has gone wrong since the last call. It holds no secret."""


class Memos(Protocol):
    """Values that all processes on a store share."""

    def get(self, name: str) -> str | None: ...

    def put(self, name: str, value: str) -> None: ...

    def swap(self, name: str, seen: str | None, value: str) -> bool:
        """Write a value, unless another process has changed the one that was `seen`."""
