"""Reading from the log the events that a reply should mention but the call did not cause."""

import msgspec

from waypost.application.runs.handler import Runs
from waypost.application.runs.update import RunUpdate
from waypost.domain.core.events import ActionOpened, BehaviorCompleted, StepSkipped
from waypost.domain.workflow.state import Workflow

MAX_EVENTS = 500


class _Call(msgspec.Struct):
    command: str
    visit: int | None = None


def as_first_told(
    runs: Runs, update: RunUpdate[Workflow], number: int
) -> RunUpdate[Workflow] | None:
    """For a recently used ticket, return the update that its first use produced."""
    records = list(runs.events(update.run_id, max(update.version - MAX_EVENTS, 0)))
    uses = (_Call("submit", number), _Call("skip", number))
    for n in reversed(range(len(records))):
        if records[n].call and msgspec.json.decode(records[n].call, type=_Call) in uses:
            events = [record.event for record in records[n:] if record.version <= update.version]
            nodes = update.run.definition.nodes
            opened = (e for e in events if type(e) is ActionOpened and not e.holder)
            if sum(not nodes[event.step].step.action for event in opened) <= 1:
                return RunUpdate(update.run_id, update.run, events, update.version, True)
            break
    return None


def with_skips_since(runs: Runs, update: RunUpdate[Workflow], version: int) -> RunUpdate[Workflow]:
    """Add the steps that the rules skipped while the call waited for a command, timer or person."""
    if update.version - version == len(update.events):
        return update
    told = (StepSkipped, BehaviorCompleted)
    records = runs.events(update.run_id, max(version, update.version - MAX_EVENTS))
    news = [r.event for r in records if r.version <= update.version and isinstance(r.event, told)]
    own = [event for event in update.events if not isinstance(event, told)]
    return RunUpdate(update.run_id, update.run, [*own, *news], update.version, update.repeated)
