"""Sets of runs, saved as bits. Runs are numbered as they start, and a set is named by a term.

A filter is then an AND of a few integers, and its count is exact, however many runs there are.
A term is digits and hex letters, which sort alike under every collation.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from unicodedata import combining, normalize

from waypost.projections.tables import Row, Table

RUNS_IN_A_ROW = 16_384
MAX_WORDS = 100
MAX_LETTERS = 24
MIN_PREFIX = 3
_QUARTERS_IN_A_DAY = 96
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

Range = tuple[str, str]
"""An inclusive range of terms."""


class Marks(Row):
    """Part of one term's set. `bits` starts at the byte `offset`, so a rare term takes few
    bytes."""

    term: str
    offset: int
    bits: bytearray


def mark(table: Table[Marks], term: str, number: int, member: bool = True) -> None:
    key, byte = f"{term}\n{number // RUNS_IN_A_ROW}", number >> 3
    if (row := table.get(key)) is None:
        row = table[key] = Marks(term, byte, bytearray(1))
    if byte < row.offset:
        row.bits[:0], row.offset = bytes(row.offset - byte), byte
    elif byte >= row.offset + len(row.bits):
        row.bits += bytes(byte + 1 - row.offset - len(row.bits))
    if member:
        row.bits[byte - row.offset] |= 1 << (number & 7)
    else:
        row.bits[byte - row.offset] &= ~(1 << (number & 7))


def union(rows: Iterable[Marks]) -> int:
    members = 0
    for row in rows:
        members |= int.from_bytes(row.bits, "little") << 8 * row.offset
    return members


@lru_cache(maxsize=8_192)
def fact(*parts: str) -> str:
    """The term for something that holds of a run, such as `fact("outcome", "failure")`."""
    return "0" + sha256(ascii(parts).encode()).hexdigest()[:20]


def words(text: str) -> list[str]:
    """The terms of a text's first words, without case or accents."""
    plain = text.casefold()
    if not plain.isascii():
        plain = "".join(c for c in normalize("NFKD", plain) if not combining(c))
    found = list(dict.fromkeys(_WORD.findall(plain)))[:MAX_WORDS]
    return ["1" + word[:MAX_LETTERS].encode().hex() for word in found]


def starting_with(word: str) -> Range:
    """Return the terms that start with a word. A short word matches only itself, or it would match
    most."""
    is_short = len(word) <= 2 * MIN_PREFIX
    return word, word if is_short else word + "f" * 8 * MAX_LETTERS


def times(at: datetime) -> tuple[str, str]:
    """The terms for a UTC day and a quarter hour, from which a day in any zone can be built."""
    quarter = _quarter_of(at)
    return _day(quarter // _QUARTERS_IN_A_DAY), _quarter(quarter)


def between(since: datetime, until: datetime) -> Iterator[Range]:
    """From the quarter that holds `since` to the one that holds `until`."""
    low, high = _quarter_of(since), _quarter_of(until)
    first, last = low // _QUARTERS_IN_A_DAY + 1, high // _QUARTERS_IN_A_DAY - 1
    if first > last:
        yield _quarter(low), _quarter(high)
        return
    yield _quarter(low), _quarter(first * _QUARTERS_IN_A_DAY - 1)
    yield _day(first), _day(last)
    yield _quarter((last + 1) * _QUARTERS_IN_A_DAY), _quarter(high)


def _quarter_of(at: datetime) -> int:
    return max(0, int(at.timestamp() // 900))


def _day(number: int) -> str:
    return f"2{number:09}"


def _quarter(number: int) -> str:
    return f"3{number:09}"
