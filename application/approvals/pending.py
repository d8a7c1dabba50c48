"""What a person is asked."""

from typing import Literal

from msgspec import Struct

from waypost.application.evidence.ports import Change
from waypost.domain.code import Code, tree_of
from waypost.domain.core.events import Asked
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.checks import Made, checks_made
from waypost.domain.workflow.flow.omissions import Omission, omissions
from waypost.domain.workflow.moves.answering import is_question, options_of
from waypost.domain.workflow.names import filled_prompt
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


class CheckState(Struct, frozen=True):
    step: str
    result: CheckResult
    output: str
    holds: bool | None
    """Whether it ran on exactly the files that are shown. None if either tree is unknown."""

    kept: bool = False
    expects_failure: bool = False


class Changes(Struct, frozen=True):
    """What differs between `base` and the files that are shown."""

    base: str
    since: Literal["start", "answer", "isolated", "refreshed"]
    files: tuple[Change, ...] = ()
    problem: str = ""
    """Why they could not be compared."""


class Pending(Struct, frozen=True):
    """A request that waits for a person. An answer applies only to this visit and this `code`."""

    run_id: str
    definition: str
    task: str
    step: str
    visit: int
    why: Asked
    prompt: str
    note: str
    check: str | None
    skipped: tuple[str, ...] = ()
    """Required steps that the agent skipped on its way here, which `advise` allows."""

    instance: str = ""
    asks: bool = False
    """Whether it is a question, which takes a value: one of `options`, if there are any."""

    options: tuple[str, ...] = ()
    output: Json = None
    omissions: tuple[Omission, ...] = ()
    by_agent: bool = True
    out_of_rounds: bool = False
    code: Code | None = None
    changes: Changes | None = None
    checks: tuple[CheckState, ...] = ()
    refreshes: str = ""
    """The earlier run that this one refreshes, if any. No agent follows a refresh."""

    @property
    def question(self) -> str:
        step = self.instance or self.step
        if self.why == "cap":
            trouble = "has had all of its rounds" if self.out_of_rounds else "keeps failing"
            return f"'{step}' {trouble}. Approve for more rounds, or reject to end the run."
        if self.why == "unsettled":
            return (
                f"The files changed during every check of '{step}', so no check holds for them. If "
                "the check writes files, have git ignore those. Approving lets it close unverified."
            )
        names = ", ".join(f"'{name}'" for name in self.skipped[:MAX_NAMED])
        more = f" and {rest:,} more" if (rest := len(self.skipped) - MAX_NAMED) > 0 else ""
        caution = names and f" It skipped {names}{more} on the way."
        if self.asks:
            choice = f" The options are {', '.join(self.options)}." if self.options else ""
            return f"The run asks you about '{step}'.{caution}{choice}"
        done = f"The agent says that '{step}' is done" if self.by_agent else f"'{step}' has ended"
        return f"{done}.{caution} Approving lets it close."


def pending_at(
    run_id: str, run: Workflow, visit: Visit, code: Code | None, changes: Changes | None
) -> Pending:
    step, key = visit.instance.step, visit.instance.key
    ending = run.endings.get(key) if visit.capped else None
    last = (ending and ending.visit) or visit
    prompt = last.prompt or filled_prompt(run, visit.instance)  # a step that passed keeps none
    return Pending(
        run_id, run.definition.name, run.task, step.name, visit.number,
        visit.asked, prompt, visit.work.note, visit.check,
        tuple(run.named(run.missed)), key, is_question(visit), options_of(visit), visit.work.output,
        tuple(omissions(run)), bool(last.turn), bool(ending and ending.result == "passed"),
        code, changes, tuple(_state(made, code) for made in checks_made(run)),
        run.definition.refreshes.run_id if run.definition.refreshes else "",
    )  # fmt: skip


def _state(made: Made, code: Code | None) -> CheckState:
    step, then, now = made.instance.step, tree_of(made.code), tree_of(code)
    holds = then == now if then and now else None
    return CheckState(
        made.instance.key, made.result, made.output, holds, step.keeps, step.expects_failure
    )
