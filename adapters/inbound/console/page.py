"""What a page of the console is, and what it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from starlette.responses import RedirectResponse, Response

from waypost.adapters.bootstrap import App
from waypost.domain.core.errors import InvalidInput

T = TypeVar("T", bound=str)


@dataclass(frozen=True)
class Call:
    app: App
    """The project as this person sees it."""

    path: Mapping[str, str]
    query: Mapping[str, str]
    form: Mapping[str, str]

    def number(self, name: str) -> int | None:
        text = self.path.get(name) or self.query.get(name)
        if text and not (text.isascii() and text.isdecimal() and len(text) < 13):
            raise InvalidInput("Invalid address", f"'{name}' must be a whole number.")
        return int(text) if text else None

    def choice(self, name: str, among: tuple[T, ...]) -> T | Literal[""]:
        text = self.form.get(name) or self.query.get(name)
        if text and text not in among:
            raise InvalidInput("Invalid address", f"'{name}' must be one of {', '.join(among)}.")
        return next((each for each in among if each == text), "")


@dataclass(frozen=True)
class View:
    """A template in `templates/` that extends `base.html`, and its values."""

    template: str
    values: dict[str, object] = field(default_factory=dict)
    status: int = 200


@dataclass(frozen=True)
class Page:
    path: str
    """Below /ui, in Starlette's notation."""

    view: Callable[[Call], View | Response]
    method: Literal["GET", "POST"] = "GET"
    """A POST reaches `view` only from the console's own form, sent by someone who may answer."""

    tab: tuple[int, str] | None = None
    """The page's position and label in the top bar."""


def see(address: str) -> Response:
    return RedirectResponse(address, 303)
