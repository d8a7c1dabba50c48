"""Jinja, set up to escape users' text.

No template has a `style` attribute or an inline handler, so a page can forbid both. Anything drawn
to scale is SVG.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from importlib.resources import files

import msgspec
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from waypost.adapters.outbound.html.chart import chart
from waypost.adapters.outbound.html.headline import headline
from waypost.adapters.outbound.html.lanes import lanes
from waypost.adapters.outbound.html.paths import paths_graph
from waypost.adapters.outbound.html.tints import tints
from waypost.adapters.outbound.narration.narrator import Narrator
from waypost.application import wording
from waypost.application.analytics.results import NO_PROOF
from waypost.application.runs.detail import MAX_TEXT
from waypost.application.wording import harmless, one_line, uncoloured
from waypost.domain.core.vocabulary import END, START

SHARED = "waypost.adapters.outbound.html"

_QUOTED = re.compile(r"(?<!\w)'(.+?)'(?!\w)")


def environment(package: str, zone: tzinfo | None = UTC) -> Environment:
    """Build an environment with `package`'s and the shared templates. `zone` defaults to local."""

    def local(at: datetime) -> datetime:
        return at.astimezone(zone) if 1970 < at.year < 9999 else at

    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(SHARED)]),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    pages.filters |= {
        "percent": wording.percent,
        "duration": wording.duration,
        "money": wording.money,
        "several": wording.several,
        "number": "{:,}".format,
        "span": lambda time: wording.duration(max(time / timedelta(milliseconds=1), 0)),
        "date": _date,
        "day": lambda at: _date(local(at)),
        "moment": lambda at: _moment(local(at)),
        "clock": lambda at: f"{local(at):%H:%M:%S}",
        "brief": lambda text, width=100: one_line(uncoloured(text), width),
        "named": _named,
        "ticked": _ticked,
        "pretty": _pretty,
        "narrated": lambda records: Narrator().lines(records),
    }
    pages.globals |= {
        "chart": chart,
        "headline": headline,
        "lanes": lanes,
        "paths_graph": paths_graph,
        "tints": tints,
        "MAX_TEXT": MAX_TEXT,
        "NO_PROOF": NO_PROOF,
        "START": START,
        "END": END,
    }
    return pages


def asset(name: str, package: str = SHARED) -> str:
    return (files(package) / "assets" / name).read_text("utf-8")


def _shown(value: object) -> object:
    """Prepare a value for display, so that its text cannot reorder the text around it."""
    if type(value) is float:
        return f"{round(value, 2):g}"
    return harmless(uncoloured(value).replace("\r\n", "\n")) if type(value) is str else value


def _named(text: str) -> Markup:
    """Style the names that a sentence quotes. A person's words, from “ on, are left as written."""
    own, mark, theirs = harmless(uncoloured(text)).partition("“")
    name = Markup('<bdi class="name">{}</bdi>')
    parts = [name.format(p) if n % 2 else escape(p) for n, p in enumerate(_QUOTED.split(own))]
    quoted = Markup("“<bdi>{}</bdi>”").format(theirs.removesuffix("”")) if mark else ""
    return Markup().join([*parts, quoted])


def _ticked(text: str) -> Markup:
    """Render the backticked parts of a message as code."""
    parts = re.split(r"`([^`]+)`", harmless(text))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if n % 2 else escape(p) for n, p in enumerate(parts))


def _pretty(value: object) -> str:
    if isinstance(value, str):
        return value
    is_flat = isinstance(value, list | tuple) and all(len(str(each)) < 30 for each in value)
    return msgspec.json.format(msgspec.json.encode(value), indent=0 if is_flat else 2).decode()


def _date(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}"


def _moment(at: datetime) -> str:
    return at.strftime(f"%a {at.day} %b %Y, %H:%M")
