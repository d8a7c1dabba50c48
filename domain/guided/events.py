"""The events that only a guided run has."""

from typing import Any, Literal

from msgspec import field

from waypost.domain.core.events import Cost, Event

Source = Literal["definition", "learned"]


class RecommendationAdjusted(Event, frozen=True):
    """The priors reordered or replaced the catalog's suggestions. This is what the caller was
    shown."""

    recommended: tuple[str, ...]
    source: Source = "definition"


class ModelReplied(Event, frozen=True):
    """The engine's model replied. Its tool, if it named one, has not run yet."""

    action_type: str
    thinking: str = ""
    response: str = ""
    tool: str = ""
    tool_args: dict[str, Any] = field(default_factory=dict)
    is_done: bool = False
    cost: Cost | None = None
    duration_ms: float | None = None


class ToolReturned(Event, frozen=True):
    """The engine's tool returned this text, or raised it as an error."""

    text: str
