"""Laying a table out as lines of text.

rich can do this too, but importing its table and drawing fifty rows takes half as long again as
all the rest of `waypost runs`.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

_GAP = "  "
_NARROWEST = 2
"""A column must have room for one wide character."""


def lay_out(headings: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """A heading that starts with ">" aligns its column right. Cells wrap to fit `width`."""
    right = [heading.startswith(">") for heading in headings]
    titles = [heading.removeprefix(">") for heading in headings]
    cells = [[cell.expandtabs().split("\n") for cell in row] for row in (titles, *rows)]
    natural = [
        max(cell_len(line) for cell in column for line in cell)
        for column in zip(*cells, strict=True)
    ]
    gaps = len(_GAP) * (len(headings) - 1)
    widths = _fitted(natural, width - gaps)
    head, *body = (list(_lines(row, widths, right)) for row in cells)
    return [*head, "─" * (sum(widths) + gaps), *(line for row in body for line in row)]


def _fitted(natural: list[int], room: int) -> list[int]:
    """Narrow the widest columns. The first names the row, so it keeps up to half of the room."""
    if sum(natural) <= room:
        return natural
    first, *rest = natural
    first = min(first, max(room // 2, room - sum(rest), _NARROWEST))
    most = max(min(room, max(rest, default=0)), _NARROWEST)
    while most > _NARROWEST and first + sum(min(each, most) for each in rest) > room:
        most -= 1
    return [first, *(min(each, most) for each in rest)]


def _lines(row: list[list[str]], widths: list[int], right: list[bool]) -> Iterator[str]:
    wrapped = [
        [part for line in cell for part in _wrapped(line, width)]
        for cell, width in zip(row, widths, strict=True)
    ]
    for parts in zip_longest(*wrapped, fillvalue=""):
        yield _GAP.join(map(_padded, parts, widths, right)).rstrip()


def _wrapped(text: str, width: int) -> list[str]:
    """Break between words, and within a word only if it is wider than the column."""
    if cell_len(text) <= width:
        return [text]
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(longer := f"{lines[-1]} {word}") <= width:
            lines[-1] = longer
        else:
            lines += chop_cells(word, width)
    return lines


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if right else text + padding
