"""Folding the events of a kept check, which runs after its step has ended."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from waypost.domain.core.events import Event
from waypost.domain.workflow import events
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow


def _started(run: Workflow, event: events.KeptCheckStarted) -> Workflow:
    number = run.counter + 1
    visit = Visit(run.endings[event.instance].instance, number, check="running", kept=True)
    return replace(run, counter=number, kept_check=visit)


def _finished(run: Workflow, event: events.KeptCheckFinished) -> Workflow:
    """Fold a kept check's result. A failed one is kept until its step is closed as failed."""
    key, visit = event.instance, run.kept_check
    if visit and event.result == "failed":
        failed = replace(visit, check="failed", check_output=event.output, checked=event.code)
        return replace(run, kept_check=failed)
    ending = run.endings[key]
    settled = ending.visit and replace(ending.visit, unsettled=False)
    return replace(
        run,
        kept_check=None,
        rechecks=run.rechecks | {key: run.rechecks.get(key, 0) + 1},
        endings=run.endings.insert(key, replace(ending, code=event.code, visit=settled)),
    )


FOLDS: dict[type[Event], Callable[[Workflow, Any], Workflow]] = {
    events.KeptCheckStarted: _started,
    events.KeptCheckFinished: _finished,
}
