"""The types from which a toolset is built."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from waypost.adapters.bootstrap import App
from waypost.domain.core.definition import Definition
from waypost.domain.core.vocabulary import Kind

RequestId = Annotated[str | None, Field(description="Any unique text. Makes a retry harmless.")]


class Arguments(BaseModel):
    """A tool's arguments. Unknown names are refused, and null counts as absent.

    A list or an object may be sent as JSON text.
    """

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_them(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = {name: value for name, value in data.items() if value is not None}
        given.pop("wait_for_previous", None)  # Gemini CLI adds it to every tool, and passes it on
        for name, value in given.items():
            known = cls.model_fields.get(name)
            if isinstance(value, str) and known and _is_structured(known.annotation):
                with suppress(ValueError, RecursionError):
                    given[name] = json.loads(value)
        return given


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Call:
    """One call of a tool. It runs in a worker thread, so it may block."""

    app: App
    cancelled: Event
    progress: Callable[[float, float | None, str], None]


@dataclass(frozen=True)
class Tool(Generic[A]):
    """`run` returns a Struct or a dict, and raises `WaypostError` to refuse."""

    name: str
    description: str
    arguments: type[A]
    run: Callable[[Call, A], object]
    read_only: bool = False
    reaches_outside: bool = False
    listed: bool = True


@dataclass(frozen=True)
class Present:
    """The definitions on disk, plus those that exist only as the pinned copy of an open run."""

    definitions: Sequence[Definition]

    def of(self, kind: Kind) -> list[Definition]:
        return [definition for definition in self.definitions if definition.kind == kind]

    def serves(self, definition: Definition) -> bool:
        """Whether the tools built for these definitions are enough for another definition too."""
        if definition.kind != "bot":
            return definition.kind == "routine" or bool(self.of(definition.kind))
        behaviors = set(definition.outline.stages.values())
        return any(
            bot.name == definition.name and behaviors <= set(bot.outline.stages.values())
            for bot in self.of("bot")
        )


@dataclass(frozen=True)
class Toolset:
    tools: Sequence[Tool[Any]]
    instructions: str = ""
    """When to use these tools, in a sentence or two."""

    offers: Sequence[Definition] = field(default=())
    """The processes to name in the server's instructions."""


def _is_structured(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    if isinstance(kind, type) and issubclass(kind, list | dict | BaseModel):
        return True
    return any(_is_structured(option) for option in get_args(annotation))
