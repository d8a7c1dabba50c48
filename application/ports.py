"""The port through which use cases read definitions. The store's ports are in
`eventstore/ports.py`."""

from typing import Literal, Protocol

from msgspec import Struct

from waypost.domain.core.definition import Definition


class Problem(Struct, frozen=True):
    severity: Literal["error", "warning"]
    path: str
    line: int
    message: str


class Found(Struct, frozen=True):
    definition: Definition
    path: str


class Survey(Struct, frozen=True):
    found: dict[str, Found]
    problems: list[Problem]


class Library(Protocol):
    """The definitions as they now stand on disk."""

    def survey(self) -> Survey: ...

    def get(self, name: str) -> Definition | None: ...
