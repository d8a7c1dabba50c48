"""The console's addresses."""

from urllib.parse import quote, urlencode

ROOT = "/ui"


def url(*path: object, **query: object) -> str:
    """Build a URL, leaving out any query argument that is None, False or empty."""
    given = {k: v for k, v in query.items() if v is not None and v is not False and v != ""}
    segments = "/".join(quote(str(part), safe="") for part in path)
    return f"{ROOT}/{segments}" + (f"?{urlencode(given)}" if given else "")
