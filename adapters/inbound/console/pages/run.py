"""One run, now or at an earlier moment, and what a person can do to it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar, get_args

from starlette.responses import Response

from waypost.adapters.inbound.console.going_on import what_follows
from waypost.adapters.inbound.console.links import url
from waypost.adapters.inbound.console.page import Call, Page, View, see
from waypost.adapters.inbound.console.run_graph import run_graph
from waypost.adapters.outbound.narration.phrases import phrase_of
from waypost.application.approvals import inbox
from waypost.application.runs.detail import RunDetail
from waypost.application.runs.selection import data_of
from waypost.domain.core import events
from waypost.domain.core.errors import InvalidInput, NotFound
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import Outcome
from waypost.domain.workflow.events import DriverJoined, DriverLeft
from waypost.projections.runs.timeline import Segment

T = TypeVar("T")

VISITS, EVENTS = 50, 200
"""How many of each are shown on a page."""

_OF_THE_RUN = (events.Verdict, events.RunFinished, events.BehaviorCompleted)


def timeline(call: Call) -> View:
    run, values = _frame(call)
    step, only_failed = call.query.get("step", ""), bool(call.choice("only", ("failed",)))
    failures = [segment for segment in run.segments if segment.how == "failed"]
    among = failures if only_failed else run.segments
    visits, paging = _page(call, [s for s in among if step in ("", s.step)], VISITS)
    drawing, undrawn = run_graph(run, step)
    values.update(
        visits=visits, paging=paging, events_of=_events_of(run, visits), failures=failures,
        drawing=drawing, undrawn=undrawn, step=step, only="failed" * only_failed,
    )  # fmt: skip
    return View("run_timeline.html", values)


def log(call: Call) -> View:
    run, values = _frame(call)
    shown = [record for record in run.records if record.version <= run.state.version]
    records, paging = _page(call, shown, EVENTS)
    return View("run_log.html", values | {"records": records, "paging": paging})


def event(call: Call) -> View:
    details = call.app.project.details
    run, version = details.of(call.path["run"]), call.number("version") or 0
    if version > run.state.version or not (record := details.record(run.state.run_id, version)):
        raise NotFound("No such event", f"The run's last event is {run.state.version:,}.")
    what = phrase_of(record.event, record.actor).what
    return View("event.html", {"run": run, "record": record, "what": what, "data": data_of(record)})


def finish(call: Call) -> Response:
    """End a run. The form carries the state that was shown, so a colleague's change is not lost."""
    app, outcome = call.app, call.choice("outcome", get_args(Outcome))
    if not outcome:
        raise InvalidInput("Invalid form", "Choose an outcome.")
    run = app.project.details.of(call.path["run"]).state
    if call.form.get("seen") != f"{run.status == 'finished'} {run.outcome}":
        return see(url("runs", run.run_id, did="changed"))
    app.runs.finish(run.run_id, outcome, call.form.get("reason", "").strip(), by="person")
    return see(url("runs", run.run_id))


def retry(call: Call) -> Response:
    return see(url("runs", call.app.approvals.retry(call.path["run"]).run_id, did="retried"))


def _frame(call: Call) -> tuple[RunDetail, dict[str, object]]:
    run = call.app.project.details.of(call.path["run"], call.number("at"))
    moment = run.moment
    return run, {
        "run": run,
        "at": run.state.version if run.is_past else None,
        "latest": phrase_of(moment.event, moment.actor).what,
        "waits": [] if run.is_past else inbox.waiting_at(call.app.workspace, run.state.run_id),
        "lacks_driver": _lacks_driver(call, run),
        "did": call.choice("did", ("nothing", "changed", "retried")),
        "then": what_follows(call.app, run.state.run_id)
        if call.query.get("did") == "retried"
        else "",
    }


def _lacks_driver(call: Call, run: RunDetail) -> bool:
    """Whether an open run was driven, and all of its drivers have stopped."""
    if run.is_past or run.state.status not in ("running", "stalled"):
        return False
    drivers = {r.event.driver for r in run.records if isinstance(r.event, DriverJoined)}
    left = {r.event.driver for r in run.records if isinstance(r.event, DriverLeft)}
    return bool(drivers) and all(map(call.app.project.scheduler.shell.is_dead, drivers - left))


def _page(call: Call, things: Sequence[T], size: int) -> tuple[Sequence[T], dict[str, int]]:
    """Return one page, by default the last, which has the latest. Only the first may be short."""
    pages = max(1, -(-len(things) // size))
    page = min(call.number("page") or pages, pages)
    end = len(things) - (pages - page) * size
    start = max(end - size, 0)
    return things[start:end], {
        "page": page, "pages": pages, "first": start + 1, "last": end, "total": len(things)
    }  # fmt: skip


def _events_of(run: RunDetail, visits: Sequence[Segment]) -> dict[Segment, list[Record]]:
    """Group events by visit. One with no step, such as a routine's command, joins the active
    one."""
    now, by_instance = run.state.version, defaultdict[str, list[Record]](list)
    first = min((visit.began.version for visit in visits), default=now)
    last = max((visit.ended.version if visit.ended else now for visit in visits), default=0)
    for record in run.records[first - 1 : last]:
        if not isinstance(record.event, _OF_THE_RUN):
            named = getattr(record.event, "instance", "") or getattr(record.event, "step", "")
            by_instance[named].append(record)

    def during(visit: Segment) -> list[Record]:
        end = visit.ended.version if visit.ended else now
        own = (*by_instance[visit.instance], *by_instance[""])
        found = [record for record in own if visit.began.version <= record.version <= end]
        return sorted(found, key=lambda record: record.version)

    return {visit: during(visit) for visit in visits}


PAGES = [
    Page("/runs/{run}", timeline),
    Page("/runs/{run}/log", log),
    Page("/runs/{run}/events/{version}", event),
    Page("/runs/{run}/finish", finish, "POST"),
    Page("/runs/{run}/retry", retry, "POST"),
]
