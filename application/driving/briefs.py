"""The prompt for a driven agent. Each step is a new conversation, so it gets the full context."""

from collections.abc import Mapping

from waypost.application.driving.answers import FAILED
from waypost.domain.expressions.values import as_json
from waypost.domain.workflow.flow.jobs import files_of
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

MAX_NOTE = 4_000
MAX_NOTES = 40_000
"""The most characters of earlier steps' notes to include. The latest are kept."""

_OPENING = (
    "You are doing one step of a longer process, unattended: nobody can answer a question. Do only "
    "this step, in the current folder. Waypost moves the process on, so do not call it."
)
"""This comes first, because agents treat a prompt that starts with a slash as a command."""


def brief(run: Workflow, visit: Visit, notes: Mapping[str, str], read_only: bool) -> str:
    process, step = run.definition, visit.instance.step
    stage = process.stage_named.get(step.stage)
    rules = [process.instructions, *process.reminders, *(stage.rules if stage else ())]
    if visit.feedback:  # the feedback already describes the failure
        notes = {
            key: note for key, note in notes.items() if f"'{key}' failed" not in visit.feedback
        }
    sections = {
        "The task": run.task,
        "Inputs": as_json(run.inputs) if run.inputs else "",
        "Rules": "\n".join(filter(None, rules)),
        "Notes so far": _notes(notes),
        "Feedback to act on first": _quoted(visit.feedback),
        f"Your step: {visit.instance.key}": visit.prompt or step.prompt or step.name,
        "Your answer": "\n".join(_terms(run, visit, read_only)),
    }
    return "\n\n".join([_OPENING, *(f"## {h}\n{t.strip()}" for h, t in sections.items() if t)])


def _notes(notes: Mapping[str, str]) -> str:
    shown: list[str] = []
    size = 0
    for name, note in reversed(list(notes.items())):
        cut = note[:MAX_NOTE] + " […]" * (len(note) > MAX_NOTE)
        shown.append(f"{name}:\n{_quoted(cut)}")
        if (size := size + len(shown[-1])) > MAX_NOTES:
            shown[-1] = "Earlier notes are left out."
            break
    return "\n".join(reversed(shown))


def _quoted(text: str) -> str:
    """Quote another step's text, so it cannot be read as this prompt's heading or instruction."""
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())


def _terms(run: Workflow, visit: Visit, read_only: bool) -> list[str]:
    step, terms = visit.instance.step, []
    if read_only:
        terms.append("Change no file.")
    if verify := step.verify:
        if files := files_of(run, visit.instance):
            terms.append(f"Afterwards these must exist: {', '.join(files)}")
        if verify.command:
            terms.append(f"Afterwards this must {verify.expect}: {verify.command}")
    terms.append(f"If the step could not be done, say why, and make your last line `{FAILED}`.")
    if step.returns is None:
        return [*terms, "Otherwise end with a short note for the steps that follow."]
    wanted = "Otherwise end with a fenced block of JSON that fits this schema:"
    return [*terms, wanted, as_json(step.returns)]
