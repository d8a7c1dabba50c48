"""What every definition has, whatever file it came from."""

from functools import cached_property
from hashlib import sha256
from typing import Self

import msgspec
from msgspec import Struct, field

from waypost.domain.core.vocabulary import Kind, Mode


class Outline(Struct, frozen=True):
    """A definition as priors, statistics and graphs see it."""

    stages: dict[str, str]
    """Each step's stage ("" for none), by step name, in the written order."""

    suggested: dict[str, tuple[str, ...]]
    """The steps (or END) that should follow each step, keyed by START or by `as_context`."""

    @property
    def stage_count(self) -> int:
        return len(set(self.stages.values()) - {""})


class Definition(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    """The parsed form of a process. It holds no path, so its digest is the same everywhere."""

    kind: Kind
    name: str
    description: str = ""
    mode: Mode | None = None
    documents: dict[str, str] = field(default_factory=dict)
    """JSON texts too long for a reply, which are served on request."""

    @cached_property
    def body(self) -> bytes:
        return msgspec.json.encode(self)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.body)

    @cached_property
    def outline(self) -> Outline:
        return self.describe()

    @property
    def oldest_rules(self) -> int:
        """The oldest version of its kind's rules that can run this definition."""
        return 1

    def for_agents(self) -> Self:
        """Return a copy without the parts that an agent must not see."""
        return self

    def describe(self) -> Outline:
        raise NotImplementedError


def digest_of(body: bytes | msgspec.Raw) -> str:
    return sha256(body).hexdigest()[:32]
