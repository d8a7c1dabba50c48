"""Turning past runs into finished guided runs, many to a transaction."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.drafts import draft
from waypost.application.eventstore.ports import Conflict
from waypost.application.guidance.import_plan import Change, Plan
from waypost.application.guidance.naming import catalog_for
from waypost.application.guidance.past import PastRun, merged
from waypost.application.guidance.repeats import without_repeats
from waypost.application.guidance.stored import READERS
from waypost.application.wording import several
from waypost.application.workspace import Workspace
from waypost.domain import registry
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import ActionClosed, Event
from waypost.domain.guided.commands import Import

STEPS_PER_BATCH = 10_000


class Imported(Struct):
    """What was newly added, and what became of the runs that the log already had."""

    definition: str
    runs: int = 0
    steps: int = 0
    reopened: int = 0
    outcomes_set: int = 0
    unchanged: int = 0
    repeated_steps: int = 0
    """Steps that a resumed or branched session had copied from another."""
    warnings: list[str] = []


def import_runs(
    workspace: Workspace,
    caller: Caller,
    name: str,
    runs: Sequence[PastRun],
    progress: Callable[[float], None] = lambda _: None,
    skip_differing: bool = False,
) -> Imported:
    """Import runs. All are validated before any is written, and a transaction holds whole runs."""
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not import any.")
    catalog = catalog_for(workspace, name)
    total = Imported(catalog.name)
    doubts = total.warnings if skip_differing else None
    plan, runs = Plan(workspace, catalog, doubts), merged(runs, doubts)
    own, total.repeated_steps = without_repeats(runs, plan.neighbours(runs))
    for batch in _batches(plan.changes(own)):
        while batch:
            try:
                _append(workspace, caller, batch)
                break
            except Conflict:  # another import of the same runs got there first
                batch = plan.changes([change.past for change in batch])
        for change in batch:
            added = len(change.new.steps)
            total.steps += added
            total.runs += not change.version
            total.reopened += bool(change.version and added)
            total.outcomes_set += bool(change.version and not added)
        progress(total.steps)
    total.unchanged = len(runs) - total.runs - total.reopened - total.outcomes_set
    if plan.misread:
        total.warnings.append(
            f"An earlier waypost read the records of {several(len(plan.misread), 'run')} "
            f"in another way, as with '{min(plan.misread)}'. What it imported is kept, and "
            "nothing is added. Import under another --name to have them as they are read now."
        )
    return total


def _batches(changes: list[Change]) -> Iterator[list[Change]]:
    batch: list[Change] = []
    steps = 0
    for change in changes:
        batch.append(change)
        steps += len(change.new.steps) + 1
        if steps >= STEPS_PER_BATCH or change is changes[-1]:
            yield batch
            batch, steps = [], 0


def _append(workspace: Workspace, caller: Caller, changes: list[Change]) -> None:
    now, importer, drafts = workspace.clock(), Caller(caller.actor, "import"), []
    if new := next((change.run.definition for change in changes if not change.version), None):
        drafts += workspace.pinned.draft_unless_stored(new, now, importer)
    for _, run_id, run, version, last_hash, added in changes:
        command = Import(tuple(added.steps), added.outcome, READERS)
        start = [] if version else [registry.start(run.definition, run.mode, run.task)]
        timed = _timed([*start, *registry.decide(run, command)], iter(added.times or ()), now)
        drafts += draft(run_id, version, last_hash, timed, importer, codec.encode(command))
    workspace.application.save(workspace.application.events.seal(drafts))


def _timed(
    events: Sequence[Event], times: Iterator[datetime], now: datetime
) -> Iterator[tuple[datetime, Event]]:
    """Pair each event with the time of its step, or of the next step."""
    at = next(times, now)
    for event in events:
        yield at, event
        if type(event) is ActionClosed:
            at = next(times, at)
