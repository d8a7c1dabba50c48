"""The base of every pydantic model that describes a definition file."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Annotated, Any, ClassVar
from unicodedata import normalize

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from waypost.adapters.outbound.formats.syntax import Key, plain_key
from waypost.domain.core.vocabulary import Mode

MAX_SUGGESTED = 200


def _listed(value: object) -> object:
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_TEXT = ["string", "number"]
Texts = Annotated[
    list[str],
    BeforeValidator(_listed),
    WithJsonSchema({"type": ["array", *_TEXT], "items": {"type": _TEXT}}),
]
"""A list of texts, or one text standing for a list of one."""

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    WithJsonSchema({"type": _TEXT, "minLength": 1}),
]
AnyCase = BeforeValidator(_lowered)
ModeName = Annotated[Mode, AnyCase]


class Shape(BaseModel):
    """Accepts a key in any spelling, treats an empty value as absent, and keeps unknown keys."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    is_closed: ClassVar[bool] = False
    """Whether waypost knows every key that belongs here, so that any other gets a warning."""

    is_strict: ClassVar[bool] = False
    """Whether an unknown key is an error, in a file that has this shape."""

    synonyms: ClassVar[dict[str, str]] = {}
    """Other tools' keys, as `plain_key` spells them, each with waypost's for the same thing."""

    def is_another_tools(self, key: str, where: tuple[Key, ...]) -> bool:
        """Whether an unknown key is valid in the format from which this part is borrowed."""
        return not self.is_closed

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = _known_keys(cls)
        respelt: dict[str, Any] = {}
        for written, value in data.items():
            key = known.get(plain_key(written), str(written))
            if isinstance(value, list) and isinstance(respelt.get(key), list):
                respelt[key] = respelt[key] + value  # `skipConditions` beside `skip_conditions`
            elif (
                value is not None
                or _is_prose(key)
                or (cls.is_closed and plain_key(key) not in known)
            ):
                respelt[key] = value
        return respelt


def unknown_keys(value: object, where: tuple[Key, ...]) -> Iterator[tuple[tuple[Key, ...], str]]:
    """A warning for each key that looks misspelt, and for any unknown one in a closed shape."""
    if isinstance(value, Shape):
        fields = type(value).model_fields
        absent = {
            plain_key(fields[name].alias or name): fields[name].alias or name
            for name in fields.keys() - value.model_fields_set
        }
        for key in value.model_extra or ():
            ignored = "" if value.is_strict else " is ignored"
            if _is_prose(key) and getattr(value, key) is None:
                advice = "If a comma cut it from the text before it, put that text in quotes."
                read = f"'{key[:200]}' was read as a key{ignored and ', and'}{ignored}"
                yield (*where, key), f"{read}. {advice}"
            elif close := get_close_matches(plain_key(key)[:200], absent, n=1, cutoff=0.8):
                yield (*where, key), f"Unknown key '{key}'. Did you mean '{absent[close[0]]}'?"
            elif not value.is_another_tools(key, where):
                known = ", ".join(sorted(_known_keys(type(value)).values()))
                meant = value.synonyms.get(plain_key(key))
                advice = f"Did you mean '{meant}'?" if meant else f"Keys here: {known}."
                yield (*where, key), f"Unknown key '{key[:200]}'{ignored}. {advice}"
        for name in filter(value.model_fields_set.__contains__, fields):
            yield from unknown_keys(getattr(value, name), (*where, fields[name].alias or name))
    elif isinstance(value, list | dict):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from unknown_keys(item, (*where, place))


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a "Did you mean" sentence for an unknown name, or an empty string."""
    names = {_folded(each): each for each in islice(known, MAX_SUGGESTED)}
    close = get_close_matches(_folded(name[:200]), names, n=1)
    return f" Did you mean '{names[close[0]]}'?" if close else ""


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _is_prose(key: str) -> bool:
    """Whether a key looks like prose. Inside braces, YAML reads the text after a comma as a key."""
    return re.search(r"\S\s+\S|[.!?]$", key) is not None


@cache
def _known_keys(shape: type[BaseModel]) -> dict[str, str]:
    keys = [field.alias or name for name, field in shape.model_fields.items()]
    return {plain_key(key): key for key in keys}
