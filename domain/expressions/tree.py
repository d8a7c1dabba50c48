"""An expression as it is pinned."""

from typing import Any

from msgspec import Struct

Json = Any
Schema = dict[str, Any] | bool


class Expression(Struct, frozen=True):
    """A condition, a value or a template. `source` is how its author wrote it."""

    source: str
    tree: Any
