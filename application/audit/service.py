"""Proving that the log is intact. It only reads, so servers can go on writing."""

from typing import Any

from msgspec import Struct

from waypost.application.audit.saved import SavedCheck
from waypost.application.audit.streams import LogProblem, problems_of
from waypost.application.eventstore.chains import Chains, Checkpoint, Tally
from waypost.application.eventstore.definitions import DEFINITION_PREFIX
from waypost.application.eventstore.paging import Progress, pages, part, unwatched
from waypost.application.eventstore.saved_projection import SavedProjection
from waypost.application.ports import Row
from waypost.application.workspace import Workspace

_READING = 0.3
"""The share of an audit that its first pass takes."""


class Audit(Struct, frozen=True):
    ok: bool
    events: int
    runs: int
    checkpoint: str
    problems: list[LogProblem]


def audit(
    workspace: Workspace, expect: Checkpoint | None = None, progress: Progress = unwatched
) -> Audit:
    """Read the log in order for the checkpoint and the projections, then each run on its own."""
    # Saved rows are copied first, so that they cannot be ahead of the part that is read.
    views: list[SavedProjection[Any]] = [workspace.overview, workspace.priors]
    saved = [SavedCheck(view, workspace.log, workspace.projection_store) for view in views]
    until, tally, chains = workspace.log.head(), Tally(), Chains(workspace.log)
    streams: dict[str, None] = {}
    found = Tally().checkpoint()
    for page in pages(workspace.log, 0, until, part(progress, 0, _READING)):
        cut = expect.events - tally.events if expect else 0
        found = _count(tally, page, cut) or found
        streams.update({row[1]: None for row in page})
        if behind := [check for check in saved if not check.done]:
            records = chains.read(page)
            for check in behind:
                check.fold(records)
    problems: list[LogProblem] = []
    for done, run_id in enumerate(streams, 1):
        problems += problems_of(workspace, run_id, until)
        progress(_READING + (1 - _READING) * done / len(streams))
    for check in saved:
        problems += check.problems(log_is_damaged=any(problem.run_id for problem in problems))
    if expect and expect != found:
        problems.append(LogProblem(None, None, _unexpected(expect, tally.events)))
    runs = sum(not run_id.startswith(DEFINITION_PREFIX) for run_id in streams)
    return Audit(
        not problems, tally.events, runs, str(tally.checkpoint()), list(dict.fromkeys(problems))
    )


def rebuild(workspace: Workspace, progress: Progress = unwatched) -> None:
    """Replace every saved projection with a fold of the whole log."""
    workspace.overview.rebuild(workspace.priors, progress=progress)


def _count(tally: Tally, page: list[Row], cut: int) -> Checkpoint | None:
    """Tally a page, and give the checkpoint after its first `cut` rows if it has that many."""
    if not 0 < cut <= len(page):
        tally.add(page)
        return None
    tally.add(page[:cut])
    checkpoint = tally.checkpoint()
    tally.add(page[cut:])
    return checkpoint


def _unexpected(expect: Checkpoint, events: int) -> str:
    if events < expect.events:
        return (
            f"The checkpoint covers {expect.events:,} events, but the log has only {events:,}. "
            "Events were removed, or it is another store's checkpoint."
        )
    return (
        f"The log's first {expect.events:,} events are not those that the checkpoint covers. "
        "Events were removed, rewritten or reordered, or it is another store's checkpoint."
    )
