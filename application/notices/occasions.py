"""Which events cause a notice, and the notice's text."""

from collections.abc import Collection
from datetime import timedelta
from urllib.parse import urlencode

from waypost.application.approvals.inbox import waiting_at
from waypost.application.notices.ports import Notice
from waypost.application.wording import harmless, one_line, uncoloured
from waypost.application.workspace import Workspace
from waypost.domain.core import events
from waypost.domain.core.record import Record
from waypost.domain.registry import topic_of
from waypost.projections.runs.overview import Overview

OLD_NEWS = timedelta(days=1)
"""An unsent notice that a run ended is dropped after this long. One about a wait never is."""

TOPICS = frozenset(
    map(
        topic_of,
        [events.ApprovalRequested, events.RunPaused, events.RunFinished, events.OutcomeSet],
    )
)


def notice_of(
    workspace: Workspace, record: Record, wanted: Collection[str], console: str
) -> Notice | None:
    """A record's notice, unless later events outdate it. `console` is the inbox's address."""
    if record.channel == "import":
        return None
    if isinstance(record.event, events.RunFinished | events.OutcomeSet):
        is_news = workspace.clock() - record.at < OLD_NEWS
        return workspace.overview.read(
            lambda o: _ended(o, record, wanted, console) if is_news else None
        )
    for each in waiting_at(workspace, record.run_id) if "waiting" in wanted else ():
        if each.wait.version == record.version:
            link = f"{console}inbox/{record.run_id}?{urlencode({'step': each.wait.instance})}"
            title = f"{each.run.definition} waits for a person"
            return _notice(title, each.run.task, each.wait.instance, link)
    return None


def _ended(
    overview: Overview, record: Record, wanted: Collection[str], console: str
) -> Notice | None:
    run, event = overview.runs.get(record.run_id), record.event
    assert isinstance(event, events.RunFinished | events.OutcomeSet)
    failed = event.outcome == "failure" and "failed" in wanted
    finished = isinstance(event, events.RunFinished) and "finished" in wanted
    if not (run and run.finished and (failed or finished)):
        return None
    how = {"success": "succeeded", "failure": "failed", "abandoned": "was abandoned"}
    title = f"{run.definition} {how.get(event.outcome or '', 'finished')}"
    return _notice(title, run.task, run.stopped_at or "", f"{console}runs/{run.run_id}")


def _notice(title: str, task: str, step: str, link: str) -> Notice:
    lines = [f"{label}: {_plain(text)}" for label, text in (("Task", task), ("Step", step)) if text]
    return Notice(_plain(title), "\n".join([*lines, link]))


def _plain(text: str) -> str:
    return harmless(one_line(uncoloured(text), 200))
