"""The result of reading one file or folder, in a form that can be kept between processes."""

from functools import cached_property

import msgspec
from msgspec import Struct

from waypost.adapters.definitions.stamps import Stamp
from waypost.application.ports import Problem
from waypost.domain.definition import Definition
from waypost.domain.kinds import aggregate_for
from waypost.domain.vocabulary import Kind


class Entry(Struct, array_like=True, dict=True):
    stamps: dict[str, Stamp]
    problems: list[Problem]
    claimed: list[str]
    kind: Kind | None = None
    body: bytes = b""

    @cached_property
    def definition(self) -> Definition | None:
        if self.kind is None:
            return None
        return msgspec.json.decode(self.body, type=aggregate_for(self.kind).definition)
