"""A report as one HTML page that needs nothing else: no font, script or image is fetched."""

import re
from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from waypost.adapters.outbound.narration.narrator import Narrator
from waypost.adapters.outbound.report.chart import chart
from waypost.adapters.outbound.report.graph import graph
from waypost.adapters.outbound.report.headline import headline
from waypost.adapters.outbound.report.tints import tints
from waypost.application import wording
from waypost.application.analytics.report.contents import Report
from waypost.application.wording import harmless, one_line
from waypost.domain.core.vocabulary import END, START

_QUOTED = re.compile(r"(?<!\w)'(.+?)'(?!\w)")


def render(report: Report, title: str) -> str:
    pages = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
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
        "day": _day,
        "brief": one_line,
        "named": _named,
        "narrated": lambda records: Narrator().lines(records),
    }
    pages.globals |= {"graph": graph, "chart": chart, "tints": tints, "START": START, "END": END}
    script = _asset("report.js")
    return pages.get_template("page.html").render(
        report=report,
        title=title,
        total=headline(report),
        style=Markup("".join(map(_asset, ("page.css", "figures.css")))),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files("waypost.adapters.outbound.report") / "templates" / name).read_text("utf-8")


def _shown(value: object) -> object:
    """Escaping keeps text out of the markup. This keeps it from reordering the text around it."""
    if type(value) is float:
        return f"{round(value, 2):g}"
    return harmless(value) if type(value) is str else value


def _named(text: str) -> Markup:
    """Set the names that a sentence quotes apart. A person's words, from “ on, stay as written."""
    own, mark, theirs = harmless(text).partition("“")
    parts = _QUOTED.split(own)
    parts[-1] += mark + theirs
    name = Markup('<bdi class="name">{}</bdi>')
    return Markup().join(name.format(p) if n % 2 else escape(p) for n, p in enumerate(parts))


def _day(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}"
