"""What a person is asked, and the screen on which they read it."""

import textwrap
from typing import Literal

from msgspec import Struct

from waypost.application.wording import harmless, one_line
from waypost.domain.expressions.tree import Json
from waypost.domain.expressions.values import as_json
from waypost.domain.workflow.flow.omissions import Omission, omissions
from waypost.domain.workflow.moves.answering import is_question, options_of
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10
MAX_OMISSIONS = 40
_LABEL = 9


class Pending(Struct, frozen=True):
    """An answer applies to this visit to this step and no other."""

    run_id: str
    definition: str
    task: str
    step: str
    visit: int
    why: Literal["gate", "cap"]
    prompt: str
    note: str
    check: str | None
    skipped: tuple[str, ...] = ()
    """Required steps that the agent passed over on its way here, as `advise` lets it."""

    instance: str = ""
    asks: bool = False
    """It is a question, which takes a value: one of `options`, if there are any."""

    options: tuple[str, ...] = ()
    output: Json = None
    omissions: tuple[Omission, ...] = ()
    by_agent: bool = True
    out_of_rounds: bool = False

    @property
    def question(self) -> str:
        step = self.instance or self.step
        if self.why == "cap":
            trouble = "has had all of its rounds" if self.out_of_rounds else "keeps failing"
            return f"'{step}' {trouble}. Approve for more rounds, or reject to end the run."
        names = ", ".join(f"'{name}'" for name in self.skipped[:MAX_NAMED])
        more = f" and {rest:,} more" if (rest := len(self.skipped) - MAX_NAMED) > 0 else ""
        caution = names and f" It skipped {names}{more} on the way."
        if self.asks:
            choice = f" The options are {', '.join(self.options)}." if self.options else ""
            return f"The run asks you about '{step}'.{caution}{choice}"
        done = f"The agent says that '{step}' is done" if self.by_agent else f"'{step}' has ended"
        return f"{done}.{caution} Approving lets it close."

    def screen(self, width: int = 80, most: int | None = None) -> str:
        """Each line of anyone else's words begins with `>`, however the text breaks or wraps."""

        def quoted(label: str, text: str) -> list[str]:
            cut = text[:most] + "…" * (most is not None and len(text) > most)
            room = max(width - _LABEL - 2, 20)
            lines = [
                part
                for line in harmless(cut).splitlines()
                for part in textwrap.wrap(line, room if line.isascii() else room // 2) or [""]
            ]
            return [
                f"{'' if n else label:{_LABEL}}> {line}".rstrip() for n, line in enumerate(lines)
            ]

        lines = [f"{'Run:':{_LABEL}}{self.run_id} ({self.definition})", *quoted("Task:", self.task)]
        lines += [f"{'Step:':{_LABEL}}{self.instance or self.step}", *quoted("", self.prompt)]
        lines += quoted("Note:", self.note)
        lines += quoted("Output:", "" if self.output is None else as_json(self.output))
        if not self.asks:
            lines.append(f"{'Check:':{_LABEL}}{self.check or 'none was made'}")
        for omission in self.omissions[:MAX_OMISSIONS]:
            lines.append(f"{'Caution:':{_LABEL}}'{omission.step}' {omission.what}")
            lines += quoted("", one_line(omission.reason, 300))
        if (rest := len(self.omissions) - MAX_OMISSIONS) > 0:
            lines.append(f"{'Caution:':{_LABEL}}{rest:,} more, which `waypost replay` shows")
        return harmless("\n".join([*lines, "", self.question]))


def pending_at(run_id: str, run: Workflow, visit: Visit) -> Pending:
    step, key = visit.instance.step, visit.instance.key
    ending = run.endings.get(key) if visit.capped else None
    last = (ending and ending.visit) or visit
    return Pending(
        run_id, run.definition.name, run.task, step.name, visit.number,
        "cap" if visit.capped else "gate", last.prompt or step.prompt, visit.work.note, visit.check,
        tuple(run.named(run.missed)), key, is_question(visit), options_of(visit), visit.work.output,
        tuple(omissions(run)), bool(last.turn), bool(ending and ending.result == "passed"),
    )  # fmt: skip
