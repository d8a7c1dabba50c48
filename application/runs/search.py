"""Finding runs by their words, state, people, time and steps, a page at a time."""

from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from msgspec import Struct

from waypost.application.eventstore.saved_table import rows_between
from waypost.application.runs.replies import RunLine, line_of
from waypost.application.workspace import Workspace
from waypost.domain.core.vocabulary import Outcome
from waypost.projections.runs import marks
from waypost.projections.runs.index import Happening, Index, touched
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.summary import STALLED_AFTER, RunSummary, Status

PAGE = 40
MIN_ID = 4
"""The fewest characters that are treated as a prefix of a run id."""

_FIRST, _LAST = datetime.fromtimestamp(0, UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Search(Struct, frozen=True, kw_only=True):
    """A run must meet every condition that is given."""

    text: str = ""
    """Prefixes of words in the run's task or its definition's name, or a prefix of its id."""

    definition: str = ""
    digest: str = ""
    status: Status | Literal["open", ""] = ""
    outcome: Outcome | Literal["unknown", ""] = ""
    person: str = ""
    """Who started it, or answered in it."""

    since: datetime | None = None
    until: datetime | None = None
    """With `since`, bounds on when the run started, accurate to a quarter of an hour."""

    step: str = ""
    happened: Happening = "done"


class Found(Struct, frozen=True):
    runs: list[RunLine]
    """The latest started first."""

    total: int
    passed: int
    """How many matching runs come before this page."""

    older: int | None
    newer: int | None
    """With `older`, the `before` of the next page each way, if there is one."""


def search(
    workspace: Workspace, wanted: Search, before: int | None = None, limit: int = PAGE
) -> Found:
    """Return one page of matches. A run's number identifies the page, so new runs do not shift
    it."""
    now = workspace.clock()

    def lines(overview: Overview) -> list[RunLine]:
        return [line_of(run, now) for run_id in ids if (run := overview.runs.get(run_id))]

    members, numbers, ids = _find(workspace, wanted, before, limit)
    above = members >> before if before is not None else 0
    passed, newer = above.bit_count(), None
    for _ in range(min(limit, passed)):
        newer = (before or 0) + (above & -above).bit_length()
        above &= above - 1
    older = numbers[-1] if numbers and passed + len(numbers) < members.bit_count() else None
    return Found(workspace.overview.read(lines), members.bit_count(), passed, older, newer)


def latest(workspace: Workspace, wanted: Search, limit: int) -> list[RunSummary]:
    """Shallow copies, the latest started first."""
    ids = _find(workspace, wanted, None, limit)[2]
    return workspace.overview.read(lambda o: [copy(r) for i in ids if (r := o.runs.get(i))])


def definitions(workspace: Workspace) -> list[str]:
    return sorted(workspace.index.read(lambda index: index.named("definitions")), key=str.casefold)


def people(workspace: Workspace) -> list[str]:
    return sorted(workspace.index.read(lambda index: index.named("people")), key=str.casefold)


def _find(
    workspace: Workspace, wanted: Search, before: int | None, limit: int
) -> tuple[int, list[int], list[str]]:
    """All that match, and the numbers and ids of one page of them."""

    def find(index: Index) -> tuple[int, list[int], list[str]]:
        members = _matching(workspace, index, wanted, workspace.clock())
        ahead = members if before is None else members & (1 << min(before, index.size)) - 1
        numbers = list(islice(_downward(ahead), limit))
        return members, numbers, [index.run_id(number) for number in numbers]

    return workspace.index.read(find)


def _matching(workspace: Workspace, index: Index, wanted: Search, now: datetime) -> int:
    members = (1 << index.size) - 1
    for name, value in (
        ("definition", wanted.definition),
        ("version", wanted.digest),
        ("outcome", wanted.outcome),
        ("person", wanted.person),
    ):
        if value:
            members &= _with(index, name, value)
    if wanted.status:
        members &= _in_status(index, wanted.status, now)
    if wanted.since or wanted.until:
        members &= _among(index, *marks.between(wanted.since or _FIRST, wanted.until or _LAST))
    if wanted.step and wanted.happened == "stopped":
        gone = _with(index, "outcome", "abandoned") | _in_status(index, "stalled", now)
        members &= _with(index, "step", wanted.step) & gone
    elif wanted.step:
        members &= _with(index, wanted.happened, wanted.step)
    if text := wanted.text.strip():
        members &= _worded(index, text) | _named(workspace, index, text)
    return members


def _in_status(index: Index, status: str, now: datetime) -> int:
    if status == "open":
        return _with(index, "state", "open") | _with(index, "state", "waiting")
    if status not in ("running", "stalled"):
        return _with(index, "state", status)
    since = touched(now - STALLED_AFTER + datetime.resolution)
    running = sum(1 << entry.number for entry in rows_between(index.entries, since, touched(_LAST)))
    return running if status == "running" else _with(index, "state", "open") & ~running


def _worded(index: Index, text: str) -> int:
    terms = marks.words(text)
    members = -1 if terms else 0
    for term in terms:
        members &= _among(index, marks.starting_with(term))
    return members


def _named(workspace: Workspace, index: Index, text: str) -> int:
    could_be_id = len(text) >= MIN_ID and text.isascii() and text.isalnum()
    ids = workspace.log.run_ids(text.lower(), PAGE) if could_be_id else []
    return sum(1 << entry.number for run_id in ids if (entry := index.entries.get(run_id)))


def _with(index: Index, *fact: str) -> int:
    term = marks.fact(*fact)
    return _among(index, (term, term))


def _among(index: Index, *ranges: marks.Range) -> int:
    return marks.union(row for each in ranges for row in rows_between(index.marks, *each))


def _downward(members: int) -> Iterator[int]:
    while members:
        yield (number := members.bit_length() - 1)
        members ^= 1 << number
