"""The block of keys with which a skill or a command may open."""

import re

_BLOCK = re.compile(r"\n*---\n((?:(?:#[^\n]*)?\n)*+(?:[\w-]+ *:.*?\n)?)---(?:\n|\Z)", re.DOTALL)


def split(text: str) -> tuple[str, str]:
    """Return the front matter, and the text with blank lines in its place."""
    found = _BLOCK.match(text)
    return (found[1], "\n" * found[0].count("\n") + text[found.end() :]) if found else ("", text)
