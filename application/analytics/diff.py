"""What an edit to a definition would have changed in the runs already recorded."""

from msgspec import Struct, field

from waypost.application.analytics.statistics import unknown_definition
from waypost.application.audit import deciders
from waypost.application.audit.reading import RunReading
from waypost.application.audit.rerun import Fork, UnreadableCommand, first_fork, is_on_path
from waypost.application.eventstore.aggregate import project
from waypost.application.eventstore.definitions import is_run
from waypost.application.eventstore.paging import Progress, unwatched
from waypost.application.workspace import Workspace
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun, NotFound
from waypost.domain.core.vocabulary import Mode
from waypost.domain.workflow.process import Process
from waypost.projections.runs.summary import RunSummary


class Change(Struct, frozen=True):
    run_id: str
    definition: str
    task: str
    fork: Fork


class Diff(Struct):
    runs: int = 0
    """How many runs were compared. Erased, damaged and undefined runs are counted separately."""

    changed: list[Change] = field(default_factory=list)
    erased: int = 0
    damaged: int = 0
    undefined: dict[str, int] = field(default_factory=dict)
    """The number of runs of each definition that is no longer on disk."""

    errors: list[str] = field(default_factory=list)
    """Files that could not be read, listed if they may explain a missing definition."""


def diff(
    workspace: Workspace,
    definition: str | None = None,
    mode: Mode | None = None,
    progress: Progress = unwatched,
) -> Diff:
    """Replay each run's commands against the definition now on disk, under `mode` if given."""
    survey = workspace.library.survey()
    listed = workspace.overview.rows(lambda overview: overview.runs)
    runs = [run for run in listed.values() if definition in (None, run.definition)]
    if definition and not runs and definition not in survey.found:
        raise unknown_definition(workspace, definition)
    # A run that has lost its first event is listed nowhere, and could be of any definition.
    unlisted = workspace.overview.rows(lambda overview: overview.damage).keys() - listed.keys()
    result = Diff(damaged=sum(is_run(run_id) for run_id in unlisted))
    for done, run in enumerate(sorted(runs, key=lambda run: (run.started_at, run.run_id)), 1):
        found = survey.found.get(run.definition)
        if found is None or found.definition.kind != run.kind:
            if definition or not _never_had_a_file(workspace, run):
                result.undefined[run.definition] = result.undefined.get(run.definition, 0) + 1
        else:
            _compare(workspace, run, found.definition, mode, result)
        progress(done / len(runs))
    if result.undefined:
        broken = [problem for problem in survey.problems if problem.severity == "error"]
        result.errors = [f"{p.path}:{p.line}: {p.message}" for p in broken]
    if definition and result.undefined and not result.runs:
        message = f"'{definition}' has runs, but no file defines it now, so nothing was compared."
        raise NotFound("Unknown definition", " ".join([message, *result.errors[:1]]))
    return result


def _never_had_a_file(workspace: Workspace, run: RunSummary) -> bool:
    """Whether a run never had a definition file: it was only observed, or it refreshed another."""
    try:
        pinned = workspace.pinned.get(run.digest)
        is_refresh = isinstance(pinned, Process) and bool(pinned.refreshes)
        return is_refresh or (run.mode is Mode.OBSERVE and not pinned.outline.stages)
    except DamagedRun:
        return False


def _compare(
    workspace: Workspace, run: RunSummary, edited: Definition, mode: Mode | None, result: Diff
) -> None:
    if run.erased:
        result.erased += 1
        return
    if run.damaged or edited.digest != run.digest or mode not in (None, run.mode):
        records = RunReading(workspace.log, run.run_id, workspace.log.max_notification_id())
        try:
            aggregate = project(workspace.pinned, None, workspace.runs.events(run.run_id))
        except DamagedRun:
            aggregate = None
        if aggregate is None:
            result.damaged += 1
            return
        decide = deciders.under(workspace.limits, run.kind, records, workspace.keys)
        if isinstance(decide, str):
            result.erased += 1
            return
        pinned = aggregate.state.definition
        mode = mode or _mode_now(workspace, run.mode, pinned, edited)
        try:
            fork = first_fork(records, edited, mode, decide, is_on_path, pinned)
        except UnreadableCommand:
            result.damaged += 1
            return
        if fork:
            result.changed.append(Change(run.run_id, run.definition, run.task, fork))
    result.runs += 1


def _mode_now(workspace: Workspace, had: Mode, pinned: Definition, edited: Definition) -> Mode:
    """Return the mode to replay under: the run's own, unless it came from the edited definition."""
    inherited = workspace.mode is None and had is (pinned.mode or Mode.ADVISE)
    return (edited.mode or Mode.ADVISE) if inherited else had
