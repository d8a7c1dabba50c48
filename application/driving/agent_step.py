"""One agent's step, from its prompt to the record of how it went."""

from collections.abc import Mapping
from contextlib import suppress
from threading import Event

from msgspec.structs import replace

from waypost.application.driving import answers, read_only
from waypost.application.driving.agents import Agent, AgentFault, Assignment, Turn
from waypost.application.driving.audience import Activity
from waypost.application.driving.briefs import brief
from waypost.application.driving.drive import Drive
from waypost.application.runs.update import RunUpdate
from waypost.application.wording import one_line
from waypost.domain.core.errors import LimitExceeded, Refused, WaypostError
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow.commands import Observe, Release, Submit, WriteOff
from waypost.domain.workflow.progress import Visit, Work
from waypost.domain.workflow.state import Workflow

MAX_REASKS = 2
MAX_DETAIL = 200


class AgentStep:
    """Runs one step with an agent, and acts as that agent's `Listener`."""

    def __init__(self, drive: Drive, claimed: RunUpdate[Workflow], visit: Visit, agent: Agent):
        self.activity = Activity(visit.instance.key, agent.name, "starting")
        self._drive = drive
        self._claimed = claimed
        self._visit = visit
        self._agent = agent
        self._read_only = visit.instance.node.is_read_only
        self._reasks = 0

    def carry_out(self, notes: Mapping[str, str], cancel: Event) -> None:
        assignment = self._assignment(notes)
        watch = read_only.Watch(self._drive, self._claimed, self._visit.instance)
        if why := watch.begin():
            self._submit(Work("failed", why))
        else:
            turn = self._agent.work(assignment, self, cancel)
            if turn.ending == "fault" and cancel.is_set():  # ending the agent may have caused it
                turn = replace(turn, ending="cancelled")
            self._conclude(turn, assignment, watch)
        watch.end()

    def doing(self, activity: str) -> None:
        self.activity.doing = activity

    def used(self, tool: str, failed: bool, detail: str) -> None:
        """Record a tool call. Store errors are ignored here, as closing the step reports them."""
        kept = one_line(detail, MAX_DETAIL) if self._drive.terms.tool_details else ""
        with suppress(WaypostError):
            self._drive.execute(Observe(self._visit.number, one_line(tool), failed, kept))

    def follow_up(self, turn: Turn) -> str | None:
        try:
            answers.work_of(self._claimed.run, self._visit.instance.step, turn, self._read_only)
        except Misfit as misfit:
            self._reasks += 1
            return answers.ask_again(misfit) if self._reasks <= MAX_REASKS else None
        return None

    def _assignment(self, notes: Mapping[str, str]) -> Assignment:
        drive, run, visit = self._drive, self._claimed.run, self._visit
        site = drive.jobs.site(drive.run_id, run, visit.instance)
        drive.shell.make_run_dir(site.run_dir)
        return Assignment(
            site.run_id,
            visit.instance.key,
            visit.number,
            brief(run, visit, notes, self._read_only),
            site.folder,
            site.run_dir,
            visit.instance.step.timeout or drive.workspace.limits.agent_seconds,
            drive.terms.permissions,
            self._read_only,
        )

    def _conclude(self, turn: Turn, assignment: Assignment, watch: read_only.Watch) -> None:
        why = watch.violation()
        if not why and turn.ending in ("fault", "cancelled"):
            watch.end()
            self._give_up(turn)
            return
        self._warn(turn)
        work = Work("failed", why, cost=turn.cost) if why else self._work(turn, assignment)
        if not self._submit(work):
            self._write_off(turn, "Its step was no longer wanted.")

    def _submit(self, work: Work) -> bool:
        submit = Submit(self._visit.number, (), work.result, work.note, work.output, work.cost)
        with suppress(Refused):  # its time ran out, or it was reopened
            return bool(self._drive.execute(submit).events)
        return False

    def _work(self, turn: Turn, assignment: Assignment) -> Work:
        step = self._visit.instance.step
        if turn.ending == "timed_out":
            limit = LimitExceeded("agent_seconds", int(assignment.seconds), "The agent's time")
            why = f"It timed out after {step.timeout:g} seconds." if step.timeout else limit.message
            turn = replace(turn, text=why)
        try:
            return answers.work_of(self._claimed.run, step, turn, self._read_only)
        except Misfit as misfit:
            why = f"The agent gave {MAX_REASKS + 1} answers, and none fits `returns`: {misfit}."
            return Work("failed", why, cost=turn.cost)

    def _warn(self, turn: Turn) -> None:
        audience, key = self._drive.audience, self._visit.instance.key
        for refusal in turn.refusals:
            audience.warn(f"At '{key}' the agent was refused: {refusal.what} ({refusal.why}).")
        if self._drive.terms.max_cost is not None and not (turn.cost and turn.cost.usd is not None):
            name = self._agent.name
            audience.warn(f"The agent '{name}' reports no cost, so --max-cost cannot count it.")

    def _give_up(self, turn: Turn) -> None:
        why = "its agent could not work" if turn.ending == "fault" else "its driver stopped"
        self._write_off(turn, turn.text or "It was cut short.")
        self._drive.execute(Release((self._visit.number,), why))
        if turn.ending == "fault":
            where = f"The agent '{self._agent.name}' could not do '{self._visit.instance.key}'."
            raise AgentFault("Agent fault", f"{where} {turn.text}")

    def _write_off(self, turn: Turn, why: str) -> None:
        if turn.cost:
            self._drive.execute(WriteOff(self._visit.instance.step.name, one_line(why), turn.cost))
