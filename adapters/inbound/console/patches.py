"""Parsing git's patch into files of numbered, highlighted lines. Omitted lines are counted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from waypost.application.wording import harmless

MAX_LINES = 3_000
MAX_CHARACTERS = 400_000
MAX_COLOURED = 500
"""A hunk with a longer line is left plain, since some lexers are slow on such lines."""

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_SILENT = ("index ", "--- ", "+++ ", "similarity index ", "rename to ")
_STYLES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Tag: "keyword",
    Token.Generic.Heading: "keyword",
    Token.Generic.Subheading: "keyword",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Name.Builtin: "number",
    Token.Name.Function: "defined",
    Token.Name.Class: "defined",
    Token.Name.Decorator: "defined",
    Token.Name.Attribute: "defined",
}


class Line(NamedTuple):
    kind: Literal["added", "removed", "same", "hunk"]
    text: str
    old: int | None = None
    new: int | None = None


class File(NamedTuple):
    path: str
    remarks: list[str]
    """What git says besides the lines, such as a new mode."""

    lines: list[Line]
    added: int
    removed: int


class Patch(NamedTuple):
    files: list[File]
    left_out: int
    """How many lines were left out because of the size limits."""


def parse(patch: str) -> Patch:
    whole = patch[:MAX_CHARACTERS].rpartition("\n")[0] + "\n" if patch[MAX_CHARACTERS:] else patch
    lines = whole.removesuffix("\n").split("\n")[:MAX_LINES] if whole.strip() else []
    starts = [n for n, line in enumerate(lines) if not n or line.startswith("diff ")]
    files = [_file(lines[a:b]) for a, b in zip(starts, [*starts[1:], len(lines)], strict=False)]
    return Patch(files, max(patch.count("\n") - len(lines), 0))


def _file(lines: list[str]) -> File:
    body = next((n for n, line in enumerate(lines) if _HUNK.match(line)), len(lines))
    head, path = lines[1:body], _path(lines[:body])
    remarks = [line.removesuffix(" mode 100644") for line in head if not line.startswith(_SILENT)]
    numbered = _coloured(list(_numbered(lines[body:])), _lexer(path.rpartition("/")[2]))
    kinds = [line.kind for line in numbered]
    return File(path, remarks, numbered, kinds.count("added"), kinds.count("removed"))


def _path(head: list[str]) -> str:
    for start in ("rename to ", "+++ b/", "--- a/", '+++ "b/', '--- "a/'):
        for line in head:
            if line.startswith(start):
                return _unquoted(line.removeprefix(start).removesuffix("\t"), '"' in start)
    both = head[0].removeprefix("diff --git ") if head else ""
    return both[2 : len(both) // 2] if both.startswith("a/") else both


def _unquoted(path: str, is_quoted: bool) -> str:
    """Decode a quoted path, in which git writes non-ASCII bytes in octal."""
    if not is_quoted:
        return path
    raw = re.sub(rb"\\([23][0-7]{2})", lambda code: bytes([int(code[1], 8)]), path[:-1].encode())
    return raw.decode(errors="backslashreplace")


def _numbered(lines: list[str]) -> Iterator[Line]:
    old = new = 0
    for line in lines:
        text = harmless(line[1:].removesuffix("\r"))
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        if hunk or not line.startswith(("+", "-", " ")):
            yield Line("hunk", harmless(line))
        elif line[0] == "+":
            yield Line("added", text, None, new)
        elif line[0] == "-":
            yield Line("removed", text, old, None)
        else:
            yield Line("same", text, old, new)
        old, new = old + line.startswith(("-", " ")), new + line.startswith(("+", " "))


def _coloured(lines: list[Line], lexer: Lexer) -> list[Line]:
    """Highlight lines. Each side of a hunk is lexed as one text, so that a string may span
    lines."""
    coloured = list(lines)
    for is_header, hunk in groupby(range(len(lines)), lambda n: lines[n].kind == "hunk"):
        places = list(hunk)
        if is_header or any(len(lines[n].text) > MAX_COLOURED for n in places):
            continue
        for other_side in ("added", "removed"):
            side = [n for n in places if lines[n].kind != other_side]
            for n, text in zip(side, _lexed([lines[n].text for n in side], lexer), strict=True):
                coloured[n] = lines[n]._replace(text=text)
    return coloured


def _lexed(texts: list[str], lexer: Lexer) -> list[str]:
    """Highlight texts, or return them plain if the lexer does not reproduce them exactly."""
    source = "".join(f"{text}\n" for text in texts)
    tokens = [(kind, text) for _, kind, text in lexer.get_tokens_unprocessed(source)]
    if "".join(text for _, text in tokens) != source:
        return texts
    lines: list[list[str]] = [[]]
    for kind, text in tokens:
        style = next((_STYLES[each] for each in reversed(kind.split()) if each in _STYLES), "")
        for n, part in enumerate(text.split("\n")):
            if n:
                lines.append([])
            lines[-1].append(f'<i class="{style}">{escape(part)}</i>' if style else escape(part))
    return [Markup("".join(parts)) for parts in lines[:-1]]


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_for_filename(name)
    except ClassNotFound:
        lexer = TextLexer()
    return lexer
