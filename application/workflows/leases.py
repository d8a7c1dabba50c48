"""How long each step's holder has been silent. It comes from the log, so any server can tell."""

from collections.abc import Callable
from typing import NamedTuple

from waypost.application.caller import Caller
from waypost.application.workspace import Workspace
from waypost.domain.workflow.commands import Release, Renew
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow
from waypost.projections.runs.overview import Overview

RENEW_AFTER = 0.1
"""The share of a lease that must pass before a renewal is written to the log."""

WHOLE_RUN = ""
GONE = "whoever held it has ended or fallen silent"


class Silence(NamedTuple):
    seconds: float
    actor: str


def silences(workspace: Workspace, run_id: str) -> dict[str, Silence]:
    """Return the silence of each active instance, and of the `WHOLE_RUN`."""
    now = workspace.clock()

    def of_run(overview: Overview) -> dict[str, Silence]:
        if (run := overview.runs.get(run_id)) is None:
            return {}
        return {WHOLE_RUN: Silence((now - run.last_at).total_seconds(), run.actor)} | {
            key: Silence((now - (visit.seen_at or visit.started_at)).total_seconds(), visit.actor)
            for key, visit in run.visits.at_work().items()
        }

    return workspace.overview.read(of_run)


def held(run: Workflow) -> list[Visit]:
    """Return the visits that agents are working on."""
    return [visit for visit in run.under_way() if visit.turn and not visit.submitted]


def lapsed(
    workspace: Workspace, run_id: str, run: Workflow, is_dead: Callable[[str], bool]
) -> tuple[int, ...]:
    """The visits that another worker may claim."""
    visits = held(run)
    silent = silences(workspace, run_id) if visits else {}

    def has_lapsed(visit: Visit) -> bool:
        if visit.holder and visit.holder.driver and is_dead(visit.holder.driver):
            return True
        silence = silent.get(visit.instance.key)
        return silence is not None and silence.seconds > workspace.limits.lease_seconds

    return tuple(visit.number for visit in visits if has_lapsed(visit))


def free_from_drivers(
    workspace: Workspace, run_id: str, run: Workflow, is_dead: Callable[[str], bool], caller: Caller
) -> bool:
    """Release the steps that a dead driver holds, so that a lead agent can take them."""
    driven = {v.number for v in run.active.values() if v.holder and v.holder.driver}
    if not driven or caller.read_only:
        return False
    gone = tuple(number for number in lapsed(workspace, run_id, run, is_dead) if number in driven)
    return bool(gone and workspace.runs.execute(run_id, Release(gone, GONE), caller).events)


def renew(workspace: Workspace, run_id: str, visits: list[Visit], caller: Caller) -> None:
    if visits and not caller.read_only:
        silent, due = silences(workspace, run_id), workspace.limits.lease_seconds * RENEW_AFTER
        stale = (v for v in visits if (s := silent.get(v.instance.key)) and s.seconds > due)
        if numbers := tuple(visit.number for visit in stale):
            workspace.runs.execute(run_id, Renew(numbers), caller)
