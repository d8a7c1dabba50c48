"""A scenario: how its author says each step goes, and the expected result."""

import re
from collections.abc import Container
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from waypost.domain.core.vocabulary import Mode
from waypost.domain.expressions.tree import Json

Keys = tuple[str | int, ...]
"""A place inside a scenario."""

Reached = Literal["success", "failure", "waiting"]


class Entry(Struct, frozen=True):
    """How one visit to a step goes. Anything that it does not specify succeeds."""

    keys: Keys = ()
    result: Literal["passed", "failed", "skipped"] | None = None
    output: Json | UnsetType = UNSET
    note: str = ""
    exit_code: int | None = None
    check: Literal["passed", "failed"] | None = None
    answer: str | None = None
    at_max: Literal["approve", "reject"] | None = None
    timed_out: bool = False


class Expected(Struct, frozen=True):
    path: tuple[str, ...] | None = None
    outcome: Reached | None = None
    outputs: dict[str, Json] = {}
    prompts: dict[str, tuple[str, ...]] = {}
    """Text that a step's last prompt must contain."""


class Scenario(Struct, frozen=True):
    name: str
    mode: Mode
    task: str = ""
    inputs: dict[str, Json] = {}
    context: tuple[str, ...] = ()
    steps: dict[str, Entry | tuple[Entry, ...]] = {}
    """Keyed by step id or instance: a single entry for all visits, or one entry for each."""
    expect: Expected = Expected()


class Remark(Struct, frozen=True):
    message: str
    keys: Keys = ()
    severity: Literal["error", "warning"] = "error"


def step_of(name: str, steps: Container[str]) -> str:
    """The step id of an instance such as `code[2]`. An older playbook's id may contain `[`."""
    return name if name in steps else re.sub(r"(\[\d+\])+$", "", name)
