"""Turning past runs into finished guided runs, many to a transaction."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.drafts import draft
from waypost.application.eventstore.ports import Conflict
from waypost.application.guidance.naming import catalog_for
from waypost.application.guidance.past import PastRun, merged, require_agreement
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import ActionClosed, Event
from waypost.domain.core.vocabulary import Mode
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.commands import Import
from waypost.domain.guided.state import GuidedRun

STEPS_PER_BATCH = 10_000


class Imported(Struct):
    """What was newly added, and what became of the runs that the log already had."""

    definition: str
    runs: int = 0
    steps: int = 0
    reopened: int = 0
    outcomes_set: int = 0
    unchanged: int = 0


class _Change(NamedTuple):
    past: PastRun
    run_id: str
    run: GuidedRun
    version: int
    hash: str
    done: int
    """How many of the past run's steps the log has."""


def imported_id(workspace: Workspace, name: str, source: str) -> str:
    return workspace.runs.id_for("import", name, source)


def import_runs(
    workspace: Workspace,
    caller: Caller,
    name: str,
    runs: Sequence[PastRun],
    progress: Callable[[float], None] = lambda _: None,
) -> Imported:
    """Every run is checked before any is written, and a transaction holds only whole runs."""
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not import any.")
    catalog, runs = catalog_for(workspace, name), merged(runs)
    total = Imported(catalog.name)
    for batch in _batches(_changes(workspace, catalog, runs)):
        while batch:
            try:
                _append(workspace, caller, batch)
                break
            except Conflict:  # another import of the same runs got there first
                batch = _changes(workspace, catalog, [change.past for change in batch])
        for change in batch:
            added = len(change.past.steps) - change.done
            total.steps += added
            total.runs += not change.version
            total.reopened += bool(change.version and added)
            total.outcomes_set += bool(change.version and not added)
        progress(total.steps)
    total.unchanged = len(runs) - total.runs - total.reopened - total.outcomes_set
    return total


def _changes(workspace: Workspace, catalog: Catalog, runs: Sequence[PastRun]) -> list[_Change]:
    changes = []
    for past in runs:
        run_id = imported_id(workspace, catalog.name, past.source)
        if not workspace.runs.exists(run_id):
            fresh = registry.initial_state(
                catalog, registry.start(catalog, Mode.OBSERVE, past.source)
            )
            changes.append(_Change(past, run_id, fresh, 0, "", 0))
            continue
        aggregate, records = workspace.runs.history(run_id)
        done = [record.event.step for record in records if isinstance(record.event, ActionClosed)]
        require_agreement(
            past, done, aggregate.state.outcome, f"the one imported before ({run_id})"
        )
        now_known = len(past.steps) == len(done) and past.outcome and not aggregate.state.outcome
        if len(past.steps) > len(done) or now_known:
            changes.append(
                _Change(past, run_id, aggregate.state, aggregate.version, aggregate.hash, len(done))
            )
    return changes


def _batches(changes: list[_Change]) -> Iterator[list[_Change]]:
    batch: list[_Change] = []
    steps = 0
    for change in changes:
        batch.append(change)
        steps += len(change.past.steps) - change.done + 1
        if steps >= STEPS_PER_BATCH or change is changes[-1]:
            yield batch
            batch, steps = [], 0


def _append(workspace: Workspace, caller: Caller, changes: list[_Change]) -> None:
    now, importer, drafts = workspace.clock(), Caller(caller.actor, "import"), []
    if new := next((change.run.definition for change in changes if not change.version), None):
        drafts += workspace.pinned.draft_unless_stored(new, now, importer)
    for past, run_id, run, version, last_hash, done in changes:
        command = Import(tuple(past.steps[done:]), past.outcome)
        start = [] if version else [registry.start(run.definition, run.mode, run.task)]
        timed = _timed(
            [*start, *registry.decide(run, command)], iter((past.times or ())[done:]), now
        )
        drafts += draft(run_id, version, last_hash, timed, importer, codec.encode(command))
    workspace.application.save(*drafts)


def _timed(
    events: Sequence[Event], times: Iterator[datetime], now: datetime
) -> Iterator[tuple[datetime, Event]]:
    """Each event takes the time of its step, or of the next one to come."""
    at = next(times, now)
    for event in events:
        yield at, event
        if type(event) is ActionClosed:
            at = next(times, at)
