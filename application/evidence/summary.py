"""An attestation in Markdown, for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from waypost.application.evidence.statement import (
    ApprovalRecord,
    CheckRecord,
    Statement,
    StepRecord,
)
from waypost.application.wording import harmless, one_line

MAX_ROWS = 50
"""The most rows in one table. GitHub limits a pull request's text to 65,536 characters."""


def markdown(statement: Statement) -> str:
    return "\n".join(_lines(statement))


def _lines(statement: Statement) -> Iterator[str]:
    told, tree = statement.predicate, statement.tree
    yield f"### {_code(told.playbook.name)}: {told.run.outcome or 'outcome unknown'}\n"
    first = f", which refreshed run `{told.refreshes.id}`," if told.refreshes else ""
    yield f"Run `{told.run.id}`{first} finished on the tree `{tree[:12]}`."
    if told.notes and told.notes.task:
        yield f"Its task was {_code(told.notes.task)}."
    counts = Counter(
        (step.id, step.evidence or "", _ending(step), step.reason)
        for step in told.steps
        if step.evidence or step.skipped_by or step.reason
    )
    steps = [
        (_code(name), result + f" ({n:,} items)" * (n > 1), evidence, reason and _code(reason))
        for (name, evidence, result, reason), n in counts.items()
    ]
    yield from _table(("Step", "Result", "Evidence", "Why"), steps)
    checks = [(_code(c.instance), _result(c), _on(c.tree, tree)) for c in told.checks]
    yield from _table(("Check", "Result", "On"), checks)
    answers = [(_code(a.instance), _answer(a), _on(a.tree, tree)) for a in told.approvals]
    yield from _table(("Gate", "Answer", "On"), answers)


def _table(headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    if rows:
        yield ""
        for row in (headings, ("---",) * len(headings), *rows[:MAX_ROWS]):
            yield f"| {' | '.join(row)} |"
    if len(rows) > MAX_ROWS:
        yield f"\n{len(rows) - MAX_ROWS:,} more are in the attestation."


def _ending(step: StepRecord) -> str:
    return f"skipped by {step.skipped_by}" if step.skipped_by else step.result


def _result(check: CheckRecord) -> str:
    return (
        "failed, as it had to"
        if check.expects_failure and check.result == "passed"
        else check.result
    )


def _answer(answer: ApprovalRecord) -> str:
    verb = (
        f"{_code(answer.option)} chosen"
        if answer.option
        else "approved"
        if answer.approved
        else "rejected"
    )
    return f"{verb} by {_code(answer.by)} (via {answer.via}){', stale' * answer.stale}"


def _on(tree: str | None, subject: str) -> str:
    return "this tree" if tree == subject else f"another tree, `{tree[:12]}`" if tree else "no tree"


def _code(text: str) -> str:
    """Format text as a code span, which disables links, mentions and tags. `|` is escaped."""
    text = harmless(one_line(text, 200)).replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
