"""Starting, reading and stopping a playbook's experiments."""

from collections.abc import Callable
from copy import deepcopy
from datetime import timedelta
from difflib import unified_diff
from math import ceil
from os import urandom
from typing import TypeVar

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.eventstore import codec
from waypost.application.eventstore.drafts import Draft
from waypost.application.eventstore.experiments import latest, stream_of
from waypost.application.eventstore.ports import Conflict
from waypost.application.experiments.counting import Count, add
from waypost.application.experiments.ports import PlaybookFiles
from waypost.application.experiments.reading import Point, Reading, arm_reading
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, NotFound, Refused
from waypost.domain.core.events import Event, ExperimentStarted, ExperimentStopped
from waypost.domain.core.record import Record
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.variants import as_variant, unlike_inputs, weakenings
from waypost.projections.statistics.betting import Betting, Verdict
from waypost.projections.statistics.trials import Trial, key_of

SETTLE = timedelta(days=7)

T = TypeVar("T")


class Proposal(Struct, frozen=True):
    playbook: str
    number: int
    difference: str
    """A unified diff of the two files."""

    weakenings: list[str]
    warnings: list[str]
    started: bool


class Stopped(Struct, frozen=True):
    experiment: Reading
    adopted: str | None
    """The file that now holds the variant."""


class Experiments:
    def __init__(self, workspace: Workspace, caller: Caller, files: PlaybookFiles) -> None:
        self._workspace = workspace
        self._caller = caller
        self._files = files
        self._counts: dict[tuple[str, int, timedelta], Count] = {}

    def start(
        self, playbook: str, variant: str, settle: timedelta = SETTLE, dry_run: bool = False
    ) -> Proposal:
        """Pin the playbook and the file `variant`. From now on each new run gets one at random."""
        workspace, last = self._workspace, latest(self._workspace.log, playbook)
        if last and isinstance(last.event, ExperimentStarted):
            message = f"'{playbook}' has an experiment already. `waypost experiment stop` ends it."
            raise Refused("Experiment under way", message)
        workspace.definition(playbook, "playbook", Process)
        current, current_file = self._files.read(workspace.library.survey().found[playbook].path)
        written, variant_file = self._files.read(variant)
        if unlike := unlike_inputs(current, written):
            raise InvalidInput(
                "Other inputs",
                f"Both arms must accept the same inputs, and they differ in: {', '.join(unlike)}. "
                f"Copy `inputs` from {current_file.path}.",
            )
        arm, number = as_variant(current, written), last.version // 2 + 1 if last else 1
        if not dry_run:
            started = ExperimentStarted(
                playbook, number, current.digest, arm.digest, urandom(16).hex(),
                settle.total_seconds(), current_file, variant_file,
            )  # fmt: skip
            self._append(playbook, last, started, current, arm)
        old, new = current_file.text.splitlines(), variant_file.text.splitlines()
        lines = unified_diff(old, new, current_file.path, variant_file.path, lineterm="")
        weakened, warnings = list(weakenings(current, arm)), _warnings(current, written)
        return Proposal(playbook, number, "\n".join(lines), weakened, warnings, not dry_run)

    def verdict(self, playbook: str) -> Verdict:
        """The same verdict as `show`, reading only the runs that are new since the last call."""
        return self._count(self._started(playbook), lambda count: count.betting.verdict)

    def show(
        self, playbook: str, settle: timedelta | None = None, number: int | None = None
    ) -> Reading:
        """The latest experiment, or the one of that number."""
        started = self._started(playbook, number)
        key, count = key_of(playbook, started.number), self._count(started, deepcopy, settle)
        trial = self._workspace.overview.read(lambda o: deepcopy(o.trials.get(key))) or Trial()
        betting = count.betting
        arms = [
            arm_reading("current", started.current, trial, betting),
            arm_reading("variant", started.variant, trial, betting),
        ]
        on_disk = self._workspace.library.get(playbook)
        is_edited = not trial.stopped_at and (not on_disk or on_disk.digest != started.current)
        edited = f"'{playbook}' has been edited. Runs get it as it was until the experiment stops."
        return Reading(
            playbook=playbook,
            number=started.number,
            started_at=trial.started_at or self._workspace.clock(),
            stopped_at=trial.stopped_at,
            adopted=trial.adopted,
            variant_file=started.variant_file.path,
            arms=arms,
            difference=betting.difference,
            interval=betting.interval(),
            verdict=betting.verdict,
            runs_needed=betting.runs_needed() if betting.verdict == "undecided" else None,
            waiting_on=count.waiting_on,
            listed_runs=trial.listed,
            warnings=[edited] * is_edited,
            settle_seconds=started.settle_seconds if settle is None else settle.total_seconds(),
        )

    def history(self, playbook: str, number: int | None = None, points: int = 40) -> list[Point]:
        """Return the interval as it was after evenly spaced numbers of runs."""
        counted = self._count(self._started(playbook, number), lambda count: bytes(count.counted))
        betting, every = Betting(), ceil(len(counted) / points)
        history = [Point(0, None, (-1.0, 1.0))]
        for runs, run in enumerate(counted, 1):
            add(betting, run)
            if runs % every == 0 or runs == len(counted):
                history.append(Point(runs, betting.difference, betting.interval()))
        return history

    def listing(self) -> list[Reading]:
        """Every experiment, the latest first."""
        keys = (key.rpartition("\n") for key in self._workspace.overview.rows(lambda o: o.trials))
        readings = [self.show(playbook, number=int(number)) for playbook, _, number in keys]
        return sorted(readings, key=lambda reading: reading.started_at, reverse=True)

    def stop(self, playbook: str, adopt: bool = False) -> Stopped:
        """Stop the experiment. The file is replaced first, so an interrupted stop can be
        repeated."""
        last = latest(self._workspace.log, playbook)
        if not last or not isinstance(started := last.event, ExperimentStarted):
            raise Refused("No experiment", f"'{playbook}' has no experiment under way.")
        self._require_writer()
        adopted = self._adopt(started) if adopt else None
        self._append(playbook, last, ExperimentStopped(playbook, started.number, adopt))
        return Stopped(self.show(playbook), adopted)

    def _adopt(self, started: ExperimentStarted) -> str:
        variant = self._workspace.pinned.get(started.variant)
        assert isinstance(variant, Process)
        on_disk = self._workspace.library.get(started.definition)
        is_adopted = isinstance(on_disk, Process) and on_disk.steps == variant.steps
        if not is_adopted and (not on_disk or on_disk.digest != started.current):
            raise Refused(
                "Edited meanwhile",
                f"'{started.definition}' has been edited since the experiment began, so it was not "
                "replaced. Stop without --adopt, and merge the two by hand.",
            )
        return self._files.replace(started.current_file, started.variant_file, variant)

    def _started(self, playbook: str, number: int | None = None) -> ExperimentStarted:
        log, last = self._workspace.log, latest(self._workspace.log, playbook)
        if (
            last
            and isinstance(last.event, ExperimentStarted)
            and number in (None, last.event.number)
        ):
            return last.event
        number = number or (last.version + 1) // 2 if last else 0
        for row in log.select_events(stream_of(playbook), gt=2 * number - 2, limit=1):
            if isinstance(event := codec.decode(row).event, ExperimentStarted):
                return event
        raise NotFound(
            "No experiment",
            f"'{playbook}' has had no {'such ' * bool(last)}experiment. "
            f"`waypost experiment start {playbook} --variant FILE` begins one.",
        )

    def _count(
        self,
        started: ExperimentStarted,
        take: Callable[[Count], T],
        settle: timedelta | None = None,
    ) -> T:
        """Update the count and pass it to `take`, under the overview's lock since threads share
        it."""
        settle = timedelta(seconds=started.settle_seconds) if settle is None else settle
        key, settled_before = (started.definition, started.number), self._workspace.clock() - settle
        count = self._counts.setdefault((*key, settle), Count(*key))
        return self._workspace.overview.read(lambda o: take(count.caught_up(o, settled_before)))

    def _append(self, playbook: str, last: Record | None, event: Event, *arms: Process) -> None:
        self._require_writer()
        workspace, at = self._workspace, self._workspace.clock()
        distinct = {arm.digest: arm for arm in arms}.values()
        drafts = [
            d
            for arm in distinct
            for d in workspace.pinned.draft_unless_stored(arm, at, self._caller)
        ]
        version, previous = (last.version, last.hash) if last else (0, "")
        drafts.append(Draft(stream_of(playbook), version + 1, previous, at, self._caller, event))
        try:
            workspace.application.save(workspace.application.events.seal(drafts))
        except Conflict:
            message = f"Someone else acted on '{playbook}' at the same moment. Try again."
            raise Refused("Experiment changed", message) from None

    def _require_writer(self) -> None:
        self._caller.require_undriven()
        if self._caller.read_only:
            raise Refused("Read-only caller", f"'{self._caller.actor}' may change no experiment.")


def _warnings(current: Process, variant: Process) -> list[str]:
    warnings = {
        "The playbook has no `outcome` command, so unless a person gives each outcome, the verdict "
        "rests on the agent's own word.": not current.outcome,
        "The variant's own `outcome` is not used. Both arms are judged by the current file's.": (
            variant.outcome not in (None, current.outcome)
        ),
        "Both arms are the same.": as_variant(current, variant) == current,
    }
    return [warning for warning, holds in warnings.items() if holds]
