"""Finding runs."""

from datetime import UTC, date, datetime, time
from typing import Literal, get_args

from waypost.adapters.inbound.console.page import Call, Page, View
from waypost.application.runs.search import PAGE, Search, definitions, people, search
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import Outcome
from waypost.projections.runs.index import Happening
from waypost.projections.runs.summary import Status

STATES: tuple[Status | Literal["open"], ...] = ("open", *get_args(Status))
OUTCOMES: tuple[Outcome | Literal["unknown"], ...] = (*get_args(Outcome), "unknown")
FILTERS = (
    "q",
    "process",
    "state",
    "outcome",
    "person",
    "from",
    "to",
    "version",
    "step",
    "happened",
)


def runs(call: Call) -> View:
    workspace, filters = call.app.workspace, {name: call.query.get(name, "") for name in FILTERS}
    wanted = Search(
        text=filters["q"],
        definition=filters["process"],
        digest=filters["version"],
        status=call.choice("state", STATES),
        outcome=call.choice("outcome", OUTCOMES),
        person=filters["person"],
        since=_local(filters["from"], time.min),
        until=_local(filters["to"], time.max),
        step=filters["step"],
        happened=call.choice("happened", get_args(Happening)) or "done",
    )
    choices = {
        "process": definitions(workspace),
        "state": STATES,
        "outcome": OUTCOMES,
        "person": people(workspace),
    }
    found = search(workspace, wanted, call.number("before"))
    return View("runs.html", {"found": found, "filters": filters, "choices": choices, "size": PAGE})


def _local(day: str, hour: time) -> datetime | None:
    try:
        given = date.fromisoformat(day) if day else None
    except ValueError:
        raise InvalidInput("Invalid address", f"'{day}' is no date, such as 2026-03-31.") from None
    # A browser sends the year 0002 while 2026 is being typed.
    within = given and min(max(given, date(1971, 1, 1)), date(2999, 1, 1))
    return datetime.combine(within, hour).astimezone(UTC) if within else None


PAGES = [Page("/runs", runs, tab=(2, "Runs"))]
