"""One run in full, now or at any version. For a damaged run, it shows what can be read."""

from collections import OrderedDict
from datetime import datetime
from threading import Lock

from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from waypost.application.analytics.adherence import Adherence, pool
from waypost.application.eventstore.aggregate import Aggregate, project
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.paging import run_pages
from waypost.application.runs.replay import StepState, steps_of
from waypost.application.runs.replies import RunState, state_of
from waypost.application.workspace import Workspace
from waypost.domain.code import Code
from waypost.domain.core.definition import Definition
from waypost.domain.core.errors import DamagedRun, InvalidInput
from waypost.domain.core.events import ActionOpened, OutcomeSet, RunFinished, RunStarted, Unreadable
from waypost.domain.core.record import Record
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.state import Workflow
from waypost.projections.runs.story import StoryProjection
from waypost.projections.runs.timeline import Segment, Timeline

MAX_KEPT = 6
"""How many folded runs stay in memory, so that watching a long one reads each event once."""

MAX_TEXT = 6_000
"""A longer text keeps half of this at each end, around `GAP`."""

GAP = "\n[...]\n"
_SOME_CALL = Raw(b"{}")


class RunDetail(Struct, frozen=True):
    state: RunState
    definition: Definition
    steps: list[StepState]
    segments: list[Segment]
    records: list[Record]
    """All of them, also those after the version that is shown, with long texts abridged."""

    moment: Record
    """The last record that is shown."""

    figures: Adherence
    worked_ms: float
    inputs: dict[str, Json]
    prompts: dict[int, str]
    """What an agent was told, by the version at which it was handed the step."""

    code: Code | None
    reason: str
    """Why the run ended as it did."""

    @property
    def is_past(self) -> bool:
        return self.state.version < self.records[-1].version


class RunDetails:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._kept: OrderedDict[tuple[str, int | None], _Fold] = OrderedDict()
        self._lock = Lock()

    def of(self, run_id: str, version: int | None = None) -> RunDetail:
        workspace = self._workspace
        run_id = workspace.runs.resolve(run_id)
        with self._lock:
            fold = whole = self._caught_up(run_id, None)
            last = whole.records[-1].version if whole.records else 0
            if version is not None and version != last:
                if not 1 <= version <= last:
                    message = f"Run {run_id} has the versions 1 to {last:,}."
                    raise InvalidInput("No such version", message)
                fold = self._caught_up(run_id, version)
            now = workspace.clock() if fold is whole or not fold.records else fold.records[-1].at
            return fold.detail(run_id, list(whole.records), now)

    def record(self, run_id: str, version: int) -> Record | None:
        """One event, whole."""
        log = self._workspace.log
        rows = log.select_events(run_id, gt=version - 1, lte=version)
        return next(iter(Chains(log).read(rows)), None)

    def _caught_up(self, run_id: str, version: int | None) -> "_Fold":
        """An updated fold. It leaves the cache while in use, so an interrupted one is not kept."""
        fold = self._kept.pop((run_id, version), None) or _Fold(self._workspace)
        log, after = self._workspace.log, fold.records[-1].version if fold.records else None
        chains = Chains(log)
        for page in run_pages(log, run_id, after, version):
            for record in chains.read(page):
                fold.apply(record)
        self._kept[run_id, version] = fold
        while len(self._kept) > MAX_KEPT:
            self._kept.popitem(last=False)
        return fold


class _Fold:
    def __init__(self, workspace: Workspace) -> None:
        self.records: list[Record] = []
        self._pinned = workspace.pinned
        self._aggregate: Aggregate | None = None
        self._story, self._timeline = StoryProjection(), Timeline()
        self._prompts: dict[int, str] = {}
        self._code: Code | None = None
        self._reason = ""

    def apply(self, record: Record) -> None:
        event, aggregate = record.event, self._aggregate
        self.records.append(kept := _abridged(record))
        self._story.apply(kept)
        self._timeline.apply(kept)
        follows = record.version == (aggregate.version if aggregate else 0) + 1
        if not follows or isinstance(event, Unreadable):
            return
        aggregate = self._aggregate = project(self._pinned, aggregate, [record])
        self._code = getattr(event, "code", None) or self._code
        if isinstance(event, RunFinished | OutcomeSet):
            self._reason = event.reason
        elif isinstance(event, ActionOpened) and aggregate:
            run, key = aggregate.state, event.instance or event.step
            if isinstance(run, Workflow) and (visit := run.active.get(key)):
                self._prompts[record.version] = visit.prompt or visit.instance.step.prompt

    def detail(self, run_id: str, records: list[Record], now: datetime) -> RunDetail:
        story = self._story.story()
        if not story or not self._aggregate:
            raise DamagedRun(run_id, 1, "it does not begin with RunStarted")
        run = self._aggregate.state
        state = state_of(story, run, now)
        return RunDetail(
            state, run.definition, steps_of(story, run, state), self._timeline.segments(), records,
            self.records[-1], pool([story.totals]), story.summary.worked_ms,
            run.inputs if isinstance(run, Workflow) else {},
            self._prompts, self._code, self._reason,
        )  # fmt: skip


def _abridged(record: Record) -> Record:
    """Shorten a record's long texts, and drop its call, which would keep the whole row in
    memory."""
    event, half = record.event, MAX_TEXT // 2
    cut = {
        name: text[:half] + GAP + text[-half:]
        for name, text in asdict(event).items()
        if type(text) is str and len(text) > MAX_TEXT and type(event) is not RunStarted
    }
    event = replace(event, **cut) if cut else event
    return replace(record, event=event, call=_SOME_CALL if record.call else record.call)
