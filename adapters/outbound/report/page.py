"""A report as one HTML page that needs nothing else: no font, script or image is fetched."""

from base64 import b64encode
from hashlib import sha256

from markupsafe import Markup

from waypost.adapters.outbound.html.environment import asset, environment
from waypost.application.analytics.report.whole import Report


def render(report: Report, title: str) -> str:
    style, script = asset("page.css") + asset("figures.css"), asset("page.js")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    page = environment(__name__).get_template("report.html")
    return page.render(
        report=report, title=title, policy=policy, style=Markup(style), script=Markup(script)
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
