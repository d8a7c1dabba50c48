"""Finding Unicode characters that look like plain ones, and explaining them in errors."""

import re

_NAMES = {
    "\xa0": "no-break space",
    "\u2007": "figure space",
    "\u2009": "thin space",
    "\u202f": "narrow no-break space",
    "\u3000": "full-width space",
    "\u200b": "zero-width space",
    "\u2060": "word joiner",
    "\ufeff": "byte order mark",
    "\uff1a": "full-width colon",
    **dict.fromkeys("\u2018\u2019\u201c\u201d\u201e", "curly quote"),
}
SPACES = "\xa0\u2007\u2009\u202f\u3000\u200b\u2060\ufeff"
_INVISIBLE = "\u200b\u2060\ufeff"

_IN_SYNTAX = re.compile(
    rf"""^[ \t\w"'.\[{{-]*?([{SPACES}\uff1a])|[:=,\[{{"'][ \t]*([{SPACES}])"""
    r"|(?:^|[:=,\[{])[ \t]*([\u2018\u2019\u201c\u201d\u201e])"
    rf"|([{SPACES}])[ \t]*$"
)
"""Matches one in a line's indent or key, beside punctuation, or at the end. Prose may have them."""


def lines_of(text: str) -> list[str]:
    """Split into lines as an editor does. `str.splitlines` also splits at other characters."""
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))


def lookalike(text: str, first: int, last: int) -> tuple[int, str] | None:
    """Find the last line from `first` to `last` with a lookalike in its syntax, and advise on
    it."""
    near = list(enumerate(lines_of(text)[:last], 1))[max(first - 1, 0) :]
    for number, line in reversed(near):
        if found := _IN_SYNTAX.search(line[:2_000]):
            return number, advice(found[found.lastindex or 0])
    return None


def advice(character: str) -> str:
    named = f"{_NAMES[character]} (U+{ord(character):04X})"
    if character in _INVISIBLE:
        return f"Remove the {named}, which does not show."
    return f"Replace the {named}, which looks like a plain one."


def advice_at(text: str, line: int) -> str:
    """Return a sentence to append to a parser's error about a line, or an empty string."""
    found = lookalike(text, line, line)
    return f" {found[1]}" if found else ""


def toml_advice(text: str, error: Exception) -> str:
    """Return advice for a TOML error. Its message names the line, unless that is the last one."""
    named = re.search(r"at line (\d+)", str(error))
    return advice_at(text, int(named[1]) if named else text.count("\n") + 1)
