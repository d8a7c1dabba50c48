"""Everything that a report says, before any of it is drawn."""

from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from itertools import count

from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from waypost.application.analytics.definition_stats import DefinitionStats, describe
from waypost.application.analytics.findings.rules import Case, Finding
from waypost.application.analytics.report.routes import Routes, routes
from waypost.application.analytics.report.trend import Trend, trend
from waypost.application.analytics.statistics import Statistics
from waypost.application.eventstore import codec
from waypost.application.eventstore.paging import run_rows
from waypost.application.workspace import Workspace
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import START, Result, as_context
from waypost.projections.priors.backoff import Prior
from waypost.projections.runs.summary import RunSummary, Status
from waypost.projections.runs.timeline import Segment, timeline
from waypost.projections.statistics.totals import StepTotals

RECENT = 8
MAX_EVENTS = 200
MAX_VISITS = 100
MAX_TEXT = 4_000
LIKELIEST = 3


class Fork(Struct, frozen=True):
    """What usually follows a step."""

    after: str
    result: Result
    next: list[Prior]

    @property
    def doubt(self) -> float:
        """About how many runs did not take the likeliest way from here."""
        return self.next[0].out_of * (1 - self.next[0].probability)


class RecentRun(Struct, frozen=True):
    summary: RunSummary
    status: Status
    visits: list[Segment]
    records: list[Record]
    """The last of each, if the run is long."""

    earlier_visits: int
    earlier_records: int


class Chapter(Struct, frozen=True):
    stats: DefinitionStats
    description: str
    stages: dict[str, str]
    routes: Routes
    trend: Trend
    forks: list[Fork]
    """The least predictable first."""

    recent: list[RecentRun]


class Report(Struct, frozen=True):
    at: datetime
    position: int
    chapters: list[Chapter]
    """The process with the most runs first, and work outside any process last."""

    period: tuple[datetime, datetime] | None
    warnings: list[str]

    @property
    def findings(self) -> list[tuple[Chapter, Finding]]:
        found = [(chapter, each) for chapter in self.chapters for each in chapter.stats.findings]
        return sorted(found, key=lambda pair: -pair[1].weight)


def gather(workspace: Workspace, definition: str | None = None, recent: int = RECENT) -> Report:
    """Read the saved projections, and from the log only the recent runs."""
    statistics, position = Statistics(workspace), workspace.log.max_notification_id()
    cases = [case for case in statistics.cases(definition) if case.totals.runs]
    cases.sort(key=lambda case: (case.observed_only, -case.totals.runs))
    runs: dict[str, list[RunSummary]] = defaultdict(list)
    for run in workspace.overview.rows(lambda overview: overview.runs).values():
        if not definition or run.definition == definition:
            runs[run.definition].append(run)
    chapters = [_chapter(workspace, case, runs[case.totals.definition], recent) for case in cases]
    every = [run for some in runs.values() for run in some]
    period = (min(r.started_at for r in every), max(r.last_at for r in every)) if every else None
    return Report(workspace.clock(), position, chapters, period, statistics.warnings())


def _chapter(workspace: Workspace, case: Case, runs: list[RunSummary], recent: int) -> Chapter:
    stats, taken = describe(case), routes(case)
    latest = nlargest(recent, runs, key=lambda run: (run.last_at, run.run_id))
    return Chapter(
        stats,
        case.definition.description if case.definition else "",
        case.outline.stages,
        taken,
        trend(stats.by_day, runs),
        _forks(workspace, case, taken.steps),
        [_recent(workspace, run) for run in latest],
    )


def _forks(workspace: Workspace, case: Case, steps: list[str]) -> list[Fork]:
    def fork(step: str, result: Result) -> Fork:
        after = [as_context(step, result)]
        name, outline = case.totals.definition, case.outline
        ranked = workspace.priors.read(lambda priors: priors.after(name, outline, after))
        seen = [prior for prior in ranked if prior.observations or prior.probability >= 0.1]
        return Fork(step, result, seen[:LIKELIEST])

    forks = [fork(START, "passed")]
    for name in steps:
        step = case.totals.steps.get(name) or StepTotals()
        forks += [fork(name, "passed")] if step.done > step.failed else []
        forks += [fork(name, "failed")] if step.failed else []
    return sorted(
        (each for each in forks if each.next and each.next[0].out_of), key=lambda each: -each.doubt
    )


def _recent(workspace: Workspace, run: RunSummary) -> RecentRun:
    """Straight from the stream, so that a damaged run still shows what is left of it."""
    last: deque[Record] = deque(maxlen=MAX_EVENTS)

    def read() -> Iterator[Record]:
        for row in run_rows(workspace.log, run.run_id):
            record = codec.decode(row)
            last.append(record if len(row.state) <= MAX_TEXT else _shortened(record))
            yield record

    tally = count()
    seen = timeline(record for record, _ in zip(read(), tally, strict=False))
    return RecentRun(
        run,
        run.status(workspace.clock()),
        seen[-MAX_VISITS:],
        list(last),
        max(len(seen) - MAX_VISITS, 0),
        next(tally) - len(last),
    )


def _shortened(record: Record) -> Record:
    texts = {name: value for name, value in asdict(record.event).items() if type(value) is str}
    cut = {name: text[:MAX_TEXT] + "…" for name, text in texts.items() if len(text) > MAX_TEXT}
    return replace(record, call=Raw(), event=replace(record.event, **cut))
