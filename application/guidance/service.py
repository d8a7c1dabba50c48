"""Guided runs: the agent says what it did, and is told what usually comes next."""

from math import inf

import msgspec
from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.guidance import replies
from waypost.application.guidance.naming import catalog_for
from waypost.application.guidance.odds import odds_after, odds_at_start
from waypost.application.runs.replies import Resumption
from waypost.application.runs.update import RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.events import Cost
from waypost.domain.core.run import Finish
from waypost.domain.core.vocabulary import Mode, Result
from waypost.domain.guided.catalog import DONE, Catalog, step_name
from waypost.domain.guided.commands import Begin, GuidedCommand, Odds, Report
from waypost.domain.guided.state import GuidedRun
from waypost.projections.runs.overview import Overview

MAX_TOKENS = 10**12


class Guidance:
    def __init__(self, workspace: Workspace, caller: Caller) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller

    def start(
        self,
        catalog: str | Catalog,
        task: str = "",
        mode: Mode | str | None = None,
        request_id: str | None = None,
    ) -> replies.Started:
        """Start a run of a catalog on disk, or of one built in Python."""
        if isinstance(catalog, str):
            definition = self._workspace.definition(catalog, "catalog", Catalog, request_id)
        else:
            definition = catalog
            catalog_for(self._workspace, catalog.name)
        chosen = self._workspace.mode_for(definition, mode)
        odds = () if chosen is Mode.OBSERVE else odds_at_start(self._workspace, definition)
        update = self._runs.start(
            definition, Begin(odds), self._caller,
            mode=chosen, task=task, request_id=request_id, asked=mode,
        )  # fmt: skip
        return replies.started(update, self._odds_given(update, odds))

    def report(
        self,
        run_id: str,
        action_type: str,
        tool: str = "",
        cost_usd: float | None = None,
        duration_ms: float | None = None,
        is_done: bool = False,
        result: Result = "passed",
        note: str = "",
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        request_id: str | None = None,
    ) -> replies.Reported:
        """Record a step that was just taken, and get advice on the next."""
        if not all(0 <= (n or 0) < inf for n in (cost_usd, duration_ms)) or not all(
            0 <= (n or 0) <= MAX_TOKENS for n in (input_tokens, output_tokens)
        ):
            raise InvalidInput(
                "Invalid arguments", "A cost, duration or token count is a finite number from 0 up."
            )
        cost = Cost(cost_usd, input_tokens, output_tokens)
        known = None if cost == Cost() else cost
        report = Report(step_name(action_type), tool, result, note, known, duration_ms, is_done)
        return self.record(run_id, report, request_id)

    def record(
        self, run_id: str, report: Report, request_id: str | None = None
    ) -> replies.Reported:
        run_id, catalog = self.guided(run_id)
        ends = report.is_done or report.action_type == DONE
        if not ends and self._mode_of(run_id) is not Mode.OBSERVE:
            report = replace(report, odds=odds_after(self._workspace, catalog, run_id, report))
        update = self.execute(run_id, report, request_id)
        return replies.reported(update, self._odds_given(update, report.odds))

    def execute(
        self, run_id: str, command: GuidedCommand, request_id: str | None = None
    ) -> RunUpdate[GuidedRun]:
        return self._runs.execute(run_id, command, self._caller, request_id)

    def guided(self, run_id: str) -> tuple[str, Catalog]:
        """A guided run's whole id, and its catalog."""
        run_id = self._runs.resolve_as(run_id, "catalog")
        definition = self._runs.definition_of(run_id)
        assert isinstance(definition, Catalog)
        return run_id, definition

    def resume(self, update: RunUpdate[GuidedRun]) -> Resumption:
        run = update.run
        details = {
            "last_action": run.last or None,
            "recommended": list(run.recommended),
            "source": run.source if run.recommended else None,
            "warning": replies.warning(run),
            "action_types": replies.shown_types(run),
        }
        prompt = f"{replies.RULES[run.mode]} {replies.advice(run)}".strip()
        return Resumption(replies.next_report(update.run_id), prompt, details)

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[GuidedRun]:
        return self.execute(run_id, command, request_id)

    def _mode_of(self, run_id: str) -> Mode:
        def mode(overview: Overview) -> Mode | None:
            summary = overview.runs.get(run_id)
            return summary.mode if summary else None

        known = self._workspace.overview.read(mode, poll=False)
        return known or Mode(self._runs.current(run_id).run.mode)

    def _odds_given(self, update: RunUpdate[GuidedRun], now: tuple[Odds, ...]) -> tuple[Odds, ...]:
        """Return the odds for the reply. A repeated request gets those stored with the original."""
        if not update.repeated:
            return now
        first = next(self._runs.events(update.run_id, update.version - (len(update.events) or 1)))
        return msgspec.convert(msgspec.json.decode(first.call).get("odds", ()), tuple[Odds, ...])
