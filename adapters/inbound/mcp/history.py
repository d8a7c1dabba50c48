"""Paging for the list of runs, and for a run's notes and steps. The latest page comes first."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from waypost.adapters.inbound.mcp.replies import as_printed
from waypost.application.runs.replies import Listing, RunLine, RunStatus, StatusReport
from waypost.domain.core.errors import InvalidInput

PAGE_BYTES = 9_300
"""Leaves room for the links to other pages, under the 10 KiB at which Codex has cut replies."""

MIN_ROOM_BYTES = 3_000
"""The space reserved for notes and steps, however long the prompts are."""

MIN_TEXT_BYTES = 200
NOTE_OVERHEAD_BYTES = 150


class Ends(NamedTuple):
    """An index into each of a run's lists. It counts from the start, so it stays valid as they
    grow."""

    notes: int
    completed: int
    skipped: int


_START = Ends(0, 0, 0)


def brief(report: StatusReport) -> dict[str, Any]:
    """Shorten a status to one page, if its tasks and prompts allow, and say what was left out."""
    if _size(report) <= PAGE_BYTES:
        return asdict(report)
    bare = replace(report, runs=[_between(run, _START, _START) for run in report.runs])
    room = PAGE_BYTES - _size(replace(bare, other_runs=[])) - 150 * len(report.runs)
    room = max(room, MIN_ROOM_BYTES)
    lines = [replace(run, task=_cut(run.task, MIN_TEXT_BYTES)) for run in report.other_runs]
    others = lines[: _fitting(lines, room // 3 if report.runs else room)]
    room -= _size(others)
    runs: list[dict[str, Any]] = []
    left_out: list[str] = []
    for n, run in enumerate(report.runs):
        page, rest = _latest(run, room // (len(report.runs) - n))
        room -= _size(page) - _size(bare.runs[n])
        runs.append(asdict(page) | _link(run, rest))
        if any(rest):
            counts = [f"{count:,} {name}" for name, count in rest._asdict().items() if count]
            left_out.append(f"the earliest of runs[{n}] ({', '.join(counts)})")
    if len(others) < len(lines):
        left_out.append(f"{len(lines) - len(others):,} of other_runs")
    reply = asdict(report) | {"runs": runs, "other_runs": others}
    if left_out:
        reply["left_out"] = (
            f"Left out or cut short: {'; '.join(left_out)}. The resource that a run's `earlier` "
            "names goes on from here, and waypost://runs lists every run."
        )
    return reply


def page(run: RunStatus, before: str | None) -> dict[str, Any]:
    """Return the latest page, or the one that `before` names. Notes are never cut."""
    ends = _ends(run) if before is None else _parse(before, run)
    starts = _starts(run, ends, max(PAGE_BYTES - _size(_between(run, ends, ends)), MIN_ROOM_BYTES))
    return asdict(_between(run, starts, ends)) | _link(run, starts)


def page_of_runs(listing: Listing, before: str | None) -> dict[str, Any]:
    """Return one page of runs. `before` names the last run sent, so new runs shift no page."""
    if before is not None and not re.fullmatch(r"\d{20}-.+", before):
        raise InvalidInput("No such page", "Give `before` as it stands in a page's `earlier`.")
    runs = [run for run in listing.runs if before is None or _place(run) < before]
    warnings = listing.warnings if before is None else []
    shown = runs[: max(1, _fitting(runs, max(PAGE_BYTES - _size(warnings), MIN_ROOM_BYTES)))]
    link = {"earlier": f"waypost://runs?before={_place(shown[-1])}"} if shown != runs else {}
    return asdict(Listing(shown, warnings)) | link


def _place(run: RunLine) -> str:
    """A page cursor that sorts in the same order as the listing."""
    return f"{run.last_at:%Y%m%d%H%M%S%f}-{run.run_id}"


def _latest(run: RunStatus, room: int) -> tuple[RunStatus, Ends]:
    """Keep the latest notes and steps that fit. A long last note or reason is cut and linked to."""
    ends, short = _ends(run), run
    if run.notes:
        last = run.notes[-1]
        last = replace(last, note=_cut(last.note, room * 2 // 3 - NOTE_OVERHEAD_BYTES))
        short = replace(short, notes=[*run.notes[:-1], last])
    if run.skipped:
        reason = {run.skipped[-1]: _cut(run.skip_reasons[run.skipped[-1]], room // 8)}
        short = replace(short, skip_reasons=run.skip_reasons | reason)
    rest = _starts(short, ends, room)
    shown = _between(short, rest, ends)
    if short.notes[-1:] != run.notes[-1:]:
        rest = rest._replace(notes=ends.notes)
    if short.skip_reasons != run.skip_reasons:
        rest = rest._replace(skipped=ends.skipped)
    return shown, rest


def _starts(run: RunStatus, ends: Ends, room: int) -> Ends:
    """Find where a page starts in each list, taking at least one item from each.

    Steps are limited to a third of the room if the notes need the rest.
    """
    notes, completed = run.notes[: ends.notes], run.completed[: ends.completed]
    skips = [(step, step, run.skip_reasons[step]) for step in run.skipped[: ends.skipped]]
    for_steps = room - _size(_last(notes, room * 2 // 3)) if notes else room
    for_steps = max(for_steps, room // 3)
    skipped = _last(skips, for_steps // 2)
    done = _last(completed, for_steps - _size(skipped))
    noted = _last(notes, room - _size(skipped) - _size(done))
    return Ends(ends.notes - len(noted), ends.completed - len(done), ends.skipped - len(skipped))


def _between(run: RunStatus, starts: Ends, ends: Ends) -> RunStatus:
    skipped = run.skipped[starts.skipped : ends.skipped]
    return replace(
        run,
        notes=run.notes[starts.notes : ends.notes],
        completed=run.completed[starts.completed : ends.completed],
        skipped=skipped,
        skip_reasons={step: run.skip_reasons[step] for step in skipped},
    )


def _link(run: RunStatus, ends: Ends) -> dict[str, str]:
    uri = f"waypost://runs/{run.run_id}?before={'-'.join(map(str, ends))}"
    return {"earlier": uri} if any(ends) else {}


def _parse(before: str, run: RunStatus) -> Ends:
    parts = before.split("-")
    if len(parts) != len(_START) or not all(p.isdecimal() and len(p) < 10 for p in parts):
        raise InvalidInput("No such page", "Give `before` as it stands in a run's `earlier`.")
    return Ends(*map(min, map(int, parts), _ends(run)))


def _ends(run: RunStatus) -> Ends:
    return Ends(len(run.notes), len(run.completed), len(run.skipped))


def _last(items: Sequence[object], room: int) -> Sequence[object]:
    return items[-max(1, _fitting(reversed(items), room)) :]


def _fitting(items: Iterable[object], room: int) -> int:
    count = 0
    for item in items:
        room -= _size(item) + 2
        if room < 0:
            break
        count += 1
    return count


def _cut(text: str, most_bytes: int) -> str:
    keep = len(text) * max(most_bytes, MIN_TEXT_BYTES) // _size(text)
    return text if keep >= len(text) else f"{text[:keep]}…"


def _size(value: object) -> int:
    return len(as_printed(value))
