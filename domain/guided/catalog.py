"""A catalog: the kinds of step that an agent may name, and what should follow each."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Final

from msgspec import Struct

from waypost.domain.core.definition import Definition, Outline
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import END, as_context

DONE: Final = "done"
"""Reporting this type ends a run."""

MAX_NAME_LENGTH = 200
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class ActionType(Struct, frozen=True, omit_defaults=True):
    """A type of step. `suggested_next` and `tools` are binding only under `enforce`."""

    name: str
    description: str = ""
    suggested_next: Sequence[str] = []
    tools: Sequence[str] = []


class Catalog(Definition, frozen=True, kw_only=True):
    action_types: tuple[ActionType, ...] = ()
    learn: bool = False

    @cached_property
    def types(self) -> dict[str, ActionType]:
        return {each.name: each for each in self.action_types}

    def suggested_after(self, name: str) -> tuple[str, ...]:
        known = self.types.get(name)
        return tuple(known.suggested_next) if known else ()

    def describe(self) -> Outline:
        suggested = {
            as_context(each.name, result): (END,) if each.name == DONE else (*each.suggested_next,)
            for each in self.action_types
            for result in ("passed", "failed")
            if each.suggested_next or each.name == DONE
        }
        return Outline(dict.fromkeys(self.types, ""), suggested)


def step_name(text: str) -> str:
    """Normalise a step's name for the log. `END` is renamed, since it marks the end of a run."""
    name = checked_name(" ".join(text.split()), "An action's name")
    return f"{END} (step)" if name == END else name


def checked_name(text: str, what: str) -> str:
    name = text.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InvalidInput(
            "Invalid name",
            f"{what} must have 1 to {MAX_NAME_LENGTH} characters, not {len(name):,}.",
        )
    if _HALF_A_CHARACTER.search(name):
        raise InvalidInput("Invalid name", f"{what} is not valid Unicode.")
    return name


def tidy(action_type: ActionType) -> ActionType:
    """Return the type with its names normalised and duplicates removed."""
    return ActionType(
        step_name(action_type.name),
        action_type.description,
        list(dict.fromkeys(map(step_name, _listed(action_type.suggested_next)))),
        list(dict.fromkeys(tool.strip() for tool in _listed(action_type.tools))),
    )


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
