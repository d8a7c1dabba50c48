"""Turning an agent's turn into a step's result. A turn that ends is not always a success."""

import re
from contextlib import suppress

from waypost.application.driving.agents import Refusal, Turn
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.expressions.values import ExpressionError, from_json
from waypost.domain.workflow.outputs import accepted
from waypost.domain.workflow.progress import Work
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Step

FAILED = "RESULT: failed"
"""The last line with which an agent says that it could not do its step."""

_SAYS_FAILED = re.compile(r"[\s*_`#]*result[*_]*:[\s*_]*failed[\s*_`.]*", re.IGNORECASE)
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[^`]*")


def work_of(run: Workflow, step: Step, turn: Turn, read_only: bool) -> Work:
    """Return the step's result. Raises `Misfit` if the agent should be asked to answer again."""
    text, limit = turn.text.strip(), run.setting.max_output_bytes
    before, _, last_line = text.rpartition("\n")
    if turn.ending != "answered":
        why = text
    elif not read_only and (writes := [each for each in turn.refusals if each.is_write]):
        why = f"The agent answered after a write was refused: {_in_words(writes[0])}. {text}"
    elif not text:
        cause = f" after it was refused: {_in_words(turn.refusals[-1])}" if turn.refusals else ""
        why = f"The agent's answer was empty{cause}."
    elif _SAYS_FAILED.fullmatch(last_line[:100]):
        why = before.strip() or "The agent said that it could not do the step."
    elif step.returns is None:
        return Work("passed", _cut(text, limit), cost=turn.cost)
    else:
        note, output = _split(text, step)
        return Work("passed", _cut(note, limit), accepted(run, step, output), turn.cost)
    return Work("failed", _cut(why.strip(), limit), cost=turn.cost)


def ask_again(misfit: Misfit) -> str:
    return (
        f"## Answer again\nYour answer was refused: {misfit}. Do not do the work again. Reply with "
        "a fenced block of JSON that fits the schema."
    )


def _split(text: str, step: Step) -> tuple[str, object]:
    """Split an answer into a note and JSON. The JSON is the whole answer or its last fenced
    block."""
    with suppress(ExpressionError):
        return "", from_json(text)
    note, block = _last_block(text.split("\n")) or ("", text)
    try:
        return note, from_json(block)
    except ExpressionError as error:
        # accept a bare word for an enum
        if isinstance(step.returns, dict) and "enum" in step.returns:
            return note, block.strip()
        raise Misfit(f"it holds no valid JSON ({error})") from None


def _last_block(lines: list[str]) -> tuple[str, str] | None:
    opened, fence, last = 0, "", None
    for number, line in enumerate(lines):
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence, last = "", (opened, number)
        elif not fence and (found := _FENCE.fullmatch(line)):
            opened, fence = number, found[1]
    if last is None:
        return None
    around = [*lines[: last[0]], *lines[last[1] + 1 :]]
    return "\n".join(around).strip(), "\n".join(lines[last[0] + 1 : last[1]])


def _in_words(refusal: Refusal) -> str:
    return f"{refusal.what} ({refusal.why})"


def _cut(text: str, limit: int) -> str:
    data, mark = text.encode(), "\n[The rest was cut at the limit 'output_bytes'.]"
    if len(data) <= limit:
        return text
    return data[: max(limit - len(mark), 0)].decode(errors="ignore") + mark
