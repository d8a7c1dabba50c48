"""Proving that the log is intact. It only reads, so servers can go on writing."""

from collections import Counter
from typing import Any

from msgspec import Struct

from waypost.application.audit.deciders import Obstacle
from waypost.application.audit.saved import SavedCheck
from waypost.application.audit.streams import LogProblem, audit_stream
from waypost.application.eventstore.chains import Chains, Checkpoint, Tally
from waypost.application.eventstore.definitions import is_run
from waypost.application.eventstore.paging import Progress, pages, part, unwatched
from waypost.application.eventstore.ports import Notification
from waypost.application.eventstore.saved_projection import SavedProjection
from waypost.application.workspace import Workspace

_READING = 0.3
"""The share of an audit that its first pass takes."""


class Audit(Struct, frozen=True):
    ok: bool
    events: int
    runs: int
    checkpoint: str
    problems: list[LogProblem]
    not_decided_again: dict[Obstacle, int]
    """How many runs could not be tested against their rules, for each reason."""


def audit(
    workspace: Workspace, expect: Checkpoint | None = None, progress: Progress = unwatched
) -> Audit:
    """Read the log in order for the checkpoint and the projections, then each run on its own."""
    # Saved rows are copied first, so that they cannot be ahead of the part that is read.
    projections: list[SavedProjection[Any]] = [workspace.overview, workspace.priors]
    projections.append(workspace.index)
    saved = [
        SavedCheck(projection, workspace.log, workspace.projection_store)
        for projection in projections
    ]
    until, tally, chains = workspace.log.max_notification_id(), Tally(), Chains(workspace.log)
    streams: dict[str, None] = {}
    found = Tally().checkpoint()
    for page in pages(workspace.log, 0, until, part(progress, 0, _READING)):
        cut = expect.events - tally.events if expect else 0
        found = _count(tally, page, cut) or found
        streams.update({row.originator_id: None for row in page})
        if behind := [check for check in saved if not check.done]:
            records = chains.read(page)
            for check in behind:
                check.fold(records)
    problems: list[LogProblem] = []
    obstacles = Counter[Obstacle]()
    for done, run_id in enumerate(streams, 1):
        stream = audit_stream(workspace, run_id, until)
        problems += stream.problems
        obstacles.update(filter(None, [stream.obstacle]))
        progress(_READING + (1 - _READING) * done / len(streams))
    for check in saved:
        problems += check.problems(log_is_damaged=any(problem.run_id for problem in problems))
    if expect and expect != found:
        problems.append(LogProblem(None, None, _unexpected(expect, tally.events)))
    runs = sum(is_run(run_id) for run_id in streams)
    return Audit(
        not problems,
        tally.events,
        runs,
        str(tally.checkpoint()),
        list(dict.fromkeys(problems)),
        dict(obstacles),
    )


def rebuild(workspace: Workspace, progress: Progress = unwatched) -> None:
    """Replace every saved projection with a fold of the whole log."""
    workspace.overview.rebuild(workspace.priors, progress=progress)
    workspace.index.discard()  # the next reader rebuilds it


def _count(tally: Tally, page: list[Notification], cut: int) -> Checkpoint | None:
    """Add a page to the tally. Return the checkpoint after `cut` rows, if the page has that
    many."""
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
