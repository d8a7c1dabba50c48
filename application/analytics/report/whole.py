"""A whole report: what waits, a chapter on each definition, and some of its runs."""

from datetime import UTC, datetime, time

from msgspec import Struct

from waypost.application.analytics.findings.rules import Finding
from waypost.application.analytics.report.contents import Chapter, chapter
from waypost.application.analytics.statistics import Statistics
from waypost.application.approvals.inbox import Queue, queue
from waypost.application.runs.detail import RunDetails
from waypost.application.runs.replies import RunLine
from waypost.application.runs.search import Search, search
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.record import Record
from waypost.projections.runs.timeline import Segment

RECENT = 8
MAX_WAITS = 100
MAX_EVENTS = 200
MAX_VISITS = 100


class ToldRun(Struct, frozen=True):
    line: RunLine
    worked_ms: float = 0.0
    visits: list[Segment] = []
    records: list[Record] = []
    """Only the latest of each, if the run is long."""

    earlier_visits: int = 0
    earlier_records: int = 0


class Part(Struct, frozen=True):
    chapter: Chapter
    runs: dict[str, list[ToldRun]]
    """The latest that ended as a `failure` or `abandoned`, and the `other` recent ones."""

    @property
    def left_out(self) -> int:
        return self.chapter.stats.runs - sum(map(len, self.runs.values()))


class Report(Struct, frozen=True):
    at: datetime
    position: int
    waiting: Queue
    parts: list[Part]
    """The process with the most runs first, and work outside any process last."""

    recent: int
    warnings: list[str]

    @property
    def findings(self) -> list[tuple[Part, Finding]]:
        found = [(part, each) for part in self.parts for each in part.chapter.stats.findings]
        return sorted(found, key=lambda pair: -pair[1].weight)

    @property
    def period(self) -> tuple[datetime, datetime] | None:
        listed = [part.chapter.stats for part in self.parts]
        times = [version.first_at for stats in listed for version in stats.by_version]
        times += [datetime.combine(d.day, time(), UTC) for stats in listed for d in stats.by_day]
        times += [
            r.line.last_at for part in self.parts for some in part.runs.values() for r in some
        ]
        return (min(times), max(times)) if times else None


def gather(workspace: Workspace, definition: str | None = None, recent: int = RECENT) -> Report:
    """Gather a report from the saved projections, reading the log only for the runs shown."""
    statistics, position = Statistics(workspace), workspace.log.max_notification_id()
    cases = [case for case in statistics.cases(definition) if case.totals.runs]
    cases.sort(key=lambda case: (case.observed_only, -case.totals.runs))
    parts = [
        Part(chapter(workspace, case), _runs(workspace, case.totals.definition, recent))
        for case in cases
    ]
    waiting = queue(workspace, definition or "", limit=MAX_WAITS)
    return Report(workspace.clock(), position, waiting, parts, recent, statistics.warnings())


def _runs(workspace: Workspace, name: str, most: int) -> dict[str, list[ToldRun]]:
    searches = {
        "failure": Search(definition=name, outcome="failure"),
        "abandoned": Search(definition=name, outcome="abandoned"),
        "other": Search(definition=name),
    }
    runs: dict[str, list[ToldRun]] = {}
    for group, wanted in searches.items():
        lines = search(workspace, wanted, limit=most).runs
        runs[group] = [_told(workspace, line) for line in lines if line.outcome not in runs]
    return runs


def _told(workspace: Workspace, line: RunLine) -> ToldRun:
    try:
        run = RunDetails(workspace).of(line.run_id)
    except DamagedRun:
        return ToldRun(line)
    visits, records = run.segments[-MAX_VISITS:], run.records[-MAX_EVENTS:]
    earlier = len(run.segments) - len(visits), len(run.records) - len(records)
    return ToldRun(line, run.worked_ms, visits, records, *earlier)
