"""A routine as it was written: steps, and the loops around them. A chain has several parts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.core.vocabulary import END, START, as_context

BRIDGE: Final = "bridge"
"""The name of the runs that hold exchanges made outside any routine."""


class Until(Struct, frozen=True):
    condition: str
    most: int
    timeout_ms: int


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    stage: str = ""
    description: str = ""
    line: str = ""
    """The command to send. A step without one only waits."""

    then: str = ""
    """A second command, sent if the first succeeds."""

    then_click: str = ""
    """The text of a widget to click, looked up in the first command's result."""

    lacks: str = ""
    """The tool that the step asks for, if waypost does not have it."""

    condition: str = ""
    skip_if: str = ""
    until: Until | None = None
    repeat: int = 1
    retries: int = 0
    aborts: bool = False
    timeout_ms: int = 30_000
    poll_ms: int = 200
    delay_before_ms: int = 0
    delay_after_ms: int = 0


class Loop(Struct, frozen=True, omit_defaults=True):
    """Positions count from the start of the part. `exit` is where the run goes on afterwards."""

    first: int
    last: int
    exit: int
    conditions: tuple[str, ...] = ()
    most: int | None = None
    delay_ms: int = 0


class Part(Struct, frozen=True, omit_defaults=True):
    """One file's steps: the positions from `start` up to, and without, `stop`."""

    start: int
    stop: int
    inner: Loop | None = None
    outer: Loop | None = None
    strict: bool = False
    gate: int | None = None
    """The part is skipped once the tutorial's progress has reached this value."""


class Script(Definition, frozen=True, kw_only=True):
    steps: tuple[Step, ...] = ()
    parts: tuple[Part, ...] = ()
    is_chain: bool = False

    @cached_property
    def positions(self) -> dict[str, int]:
        return {step.name: position for position, step in enumerate(self.steps)}

    def part_at(self, position: int) -> Part:
        return self.parts[bisect_right(self.parts, position, key=lambda part: part.start) - 1]

    def describe(self) -> Outline:
        names = [*(step.name for step in self.steps), END]
        suggested: dict[str, tuple[str, ...]] = {START: (names[0],)} if self.steps else {}
        for position, step in enumerate(self.steps):
            part = self.part_at(position)
            inner, outer, at = part.inner, part.outer, position - part.start
            ahead = [inner.first, inner.exit] if inner and at == inner.last else [at + 1]
            if outer and outer.exit in ahead:
                ahead.append(outer.first)
            recovery = [inner.first] if inner and inner.first <= at <= inner.last else ahead
            suggested[step.name] = tuple(dict.fromkeys(names[part.start + n] for n in ahead))
            suggested[as_context(step.name, "failed")] = (
                (END,) if step.aborts else tuple(names[part.start + n] for n in recovery)
            )
        return Outline({step.name: step.stage for step in self.steps}, suggested)


def position_of(reference: str, positions: dict[str, int]) -> int | None:
    """Resolve a reference to a step: its id, or else its 1-based position in the list."""
    reference = reference.strip()
    if reference in positions:
        return positions[reference]
    place = int(reference) if reference.isdecimal() and len(reference) < 10 else 0
    return place - 1 if 1 <= place <= len(positions) else None


def chain(name: str, links: Iterable[tuple[Script, int | None]], description: str = "") -> Script:
    """Join routines, each with its progress gate, into one whose steps are named `routine.id`."""
    steps: list[Step] = []
    parts: list[Part] = []
    used: Counter[str] = Counter()
    for script, gate in links:
        used[script.name] += 1
        prefix = script.name + (f"#{used[script.name]}" if used[script.name] > 1 else "")
        for part in script.parts:
            gates = [each for each in (gate, part.gate) if each is not None]
            start, stop = part.start + len(steps), part.stop + len(steps)
            parts.append(replace(part, start=start, stop=stop, gate=min(gates, default=None)))
        steps += [replace(step, name=f"{prefix}.{step.name}") for step in script.steps]
    return Script(
        kind="routine",
        name=name,
        description=description,
        steps=tuple(steps),
        parts=tuple(parts),
        is_chain=True,
    )


def folder_routine(name: str, scripts: list[Script]) -> Script:
    """What a folder runs: its `00_` chain if it has one, or else its routines by name."""
    ordered = sorted(scripts, key=lambda script: script.name)
    master = next((s for s in ordered if s.is_chain and s.name.startswith("00_")), None)
    return master or chain(name, [(script, None) for script in ordered if not script.is_chain])
