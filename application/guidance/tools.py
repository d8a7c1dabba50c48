"""A user's Python functions, as the engine offers them to a model."""

from collections.abc import Callable, Mapping
from inspect import isawaitable, signature
from typing import NamedTuple

from waypost.application.wording import storable
from waypost.domain.core.vocabulary import Result
from waypost.domain.guided.events import ModelReplied

MAX_RESULT_LENGTH = 100_000


class Tool(NamedTuple):
    name: str
    function: Callable[..., object]
    description: str

    @property
    def summary(self) -> str:
        try:
            parameters = str(signature(self.function))
        except ValueError:  # some built-in functions have no signature
            parameters = "(...)"
        return f"{self.name}{parameters}: {self.description}".rstrip(": ")


async def use(tools: Mapping[str, Tool], turn: ModelReplied) -> tuple[Result, str]:
    tool = tools.get(turn.tool)
    if tool is None:
        return "failed", f"Error: unknown tool '{turn.tool}'. Tools: {', '.join(tools) or 'none'}."
    try:
        returned = tool.function(**turn.tool_args)
        return "passed", _bounded(str(await returned if isawaitable(returned) else returned))
    except Exception as error:  # noqa: BLE001 - the user's code; the model may do better next time
        return "failed", _bounded(f"Error: {type(error).__name__}: {error}")


def _bounded(text: str) -> str:
    cut = len(text) - MAX_RESULT_LENGTH
    return storable(text[:MAX_RESULT_LENGTH]) + (
        f"\n[{cut:,} more characters were cut]" * (cut > 0)
    )
