"""The result of reading one file or folder, in a form that can be cached between processes."""

from functools import cached_property

import msgspec
from msgspec import Struct

from waypost.adapters.outbound.formats.stamps import Stamp
from waypost.application.ports import Problem
from waypost.domain.core.definition import Definition
from waypost.domain.core.vocabulary import Kind
from waypost.domain.registry import aggregate_for


class Entry(Struct, array_like=True, dict=True):
    stamps: dict[str, Stamp]
    problems: list[Problem]
    claimed: list[str]
    kind: Kind | None = None
    body: bytes = b""
    replaced: list[str] = []

    @cached_property
    def definition(self) -> Definition | None:
        if self.kind is None:
            return None
        return msgspec.json.decode(self.body, type=aggregate_for(self.kind).definition)
