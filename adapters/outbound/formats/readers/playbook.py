"""Playbooks: phases of steps with mini-prompts, or one file of steps with inline prompts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.playbooks.mini_prompts import MiniPrompts
from waypost.adapters.outbound.formats.playbooks.shapes import (
    Execution,
    FrontMatter,
    Phase,
    Playbook,
    Prerequisites,
    StepShape,
)
from waypost.adapters.outbound.formats.safeguards import (
    guarded,
    warn_of_misplaced,
    with_stages_gated,
)
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.core.vocabulary import END
from waypost.domain.workflow.process import Process, Stage
from waypost.domain.workflow.steps import Route, Step


class Written(NamedTuple):
    step: StepShape
    phase: Phase
    where: tuple[Key, ...]


class Index(NamedTuple):
    """What a step needs to know of the rest of its file."""

    steps: set[str]
    first_of_phase: dict[str, str]
    skip_flags: dict[str, list[str]]


def read_file(document: Document, sources: Sources) -> Process | None:
    if not _is_playbook(document):
        return None
    book = document.parse(Playbook)
    warn_of_misplaced(book, document)
    execution = book.execution or Execution()
    written = list(_written(book, document))
    sources.count_steps(len(written), document.path)
    _check(written, document)
    prompts = MiniPrompts(document.path, sources)
    ids = {each.step.id: each.step.id for each in written}
    index, size = _index(book, written), Expansion(document.path, sources)
    steps = [
        size.counted(
            guarded(
                _step(each, index, book, prompts, document), each.step, ids, document, *each.where
            )
        )
        for each in written
    ]
    if book.gate_stages:
        steps = with_stages_gated(steps)
    return Process(
        kind="playbook",
        name=document.path.stem,
        title=book.name or document.path.stem,
        description=book.description,
        category=book.category,
        tags=tuple(book.tags),
        metadata=book.metadata,
        mode=book.mode,
        steps=tuple(steps),
        stages=_stages(book, size),
        instructions="\n".join(_sentences(book.agent_instructions)),
        not_for={
            skip.condition: skip.message or skip.description
            for skip in book.skip_conditions
            if not skip.affects_steps
        },
        reminders=(
            *(rule.message for rule in book.validation_rules if not rule.phases),
            *(
                f"On {note.trigger}: {note.message}"
                for note in book.notifications
                if not note.phases and not note.trigger.endswith("_completion")
            ),
        ),
        on_completion=tuple(
            note.message for note in book.notifications if note.trigger == "workflow_completion"
        ),
        strict=book.strict or execution.strict,
        allow_skipping=execution.allow_skipping,
        gate_stages_under_enforce=execution.require_explicit_approval,
    )


def _is_playbook(document: Document) -> bool:
    phases, steps = document.get("phases"), document.get("steps")
    if isinstance(phases, list) and any(lookup(phase, "steps") is not None for phase in phases):
        return True
    return isinstance(steps, list) and any(
        lookup(step, "prompt") or lookup(step, "miniPrompt") for step in steps
    )


def _written(book: Playbook, document: Document) -> Iterator[Written]:
    if book.steps and book.phases:
        document.error("Give either `steps` or `phases`, not both.", "steps")
    for n, step in enumerate(book.steps):
        yield Written(step, Phase(), ("steps", n))
    seen: set[str] = set()
    for p, phase in enumerate(book.phases):
        phase.phase = phase.phase or phase.name or f"phase-{p + 1}"
        if phase.phase in seen:
            document.error(f"The phase '{phase.phase}' appears twice.", "phases", p)
        seen.add(phase.phase)
        warn_of_misplaced(phase, document, "phases", p)
        for n, step in enumerate(phase.steps):
            yield Written(step, phase, ("phases", p, "steps", n))


def _check(written: list[Written], document: Document) -> None:
    if not written:
        document.error("A playbook needs at least one step.", "phases")
    ids = {each.step.id for each in written}
    earlier: set[str] = set()
    for step, _, where in written:
        if step.id in earlier or step.id == END:
            why = "is kept for the end of a run" if step.id == END else "appears twice"
            document.error(f"The step id '{step.id}' {why}.", *where, "id")
        for needed in step.dependencies:
            if needed not in earlier:
                why = "comes later" if needed in ids else "is no step"
                message = f"'{step.id}' depends on '{needed}', which {why}. It is ignored."
                document.warn(message, *where, "dependencies")
        earlier.add(step.id)


def _index(book: Playbook, written: list[Written]) -> Index:
    skip_flags: dict[str, list[str]] = {}
    for skip in book.skip_conditions:
        for step in skip.affects_steps:
            skip_flags.setdefault(step, []).append(skip.condition)
    firsts = {each.phase.phase: each.step.id for each in reversed(written)}
    return Index({each.step.id for each in written}, firsts, skip_flags)


def _step(
    each: Written, index: Index, book: Playbook, prompts: MiniPrompts, document: Document
) -> Step:
    step, needs = each.step, each.step.prerequisites or Prerequisites()
    prompt, front = (
        (step.prompt.strip(), FrontMatter()) if step.prompt else _prompt(each, prompts, document)
    )
    if step.prompt and step.mini_prompt:
        document.warn(
            f"'{step.id}' has a prompt, so its miniPrompt is ignored.", *each.where, "miniPrompt"
        )
    affecting = index.skip_flags.get(step.id, [])
    return Step(
        name=step.id,
        stage=each.phase.phase,
        prompt=prompt,
        required=step.required and each.phase.required and front.optional is not True,
        needs=_merged(needs.required_context, front.context),
        could_use=_merged(
            needs.optional_context, [] if isinstance(front.optional, bool) else front.optional
        ),
        outputs=_merged(step.outputs, front.outputs),
        skip_flags=_merged(
            needs.skip_conditions, step.skip_conditions, front.skip_conditions, affecting
        ),
        servers=_merged(needs.mcp_servers, front.mcp_servers),
        depends_on=tuple(step.dependencies),
        on_failure=_loopback(each, index, book, document),
    )


def _prompt(each: Written, prompts: MiniPrompts, document: Document) -> tuple[str, FrontMatter]:
    step = each.step
    path = prompts.find(step.mini_prompt, step.id)
    prompt, front = prompts.read(path) if path else ("", FrontMatter())
    if prompt:
        return prompt, front
    if path:
        missing = f"{path.name} is empty"
    elif step.mini_prompt:
        missing = f"mini-prompts/{step.mini_prompt}.md was not found"
    else:
        missing = "add `prompt:`"
    document.warn(f"'{step.id}' has no prompt: {missing}.", *each.where, "miniPrompt")
    return f"Carry out the step '{step.id}'. No prompt was written for it.", front


def _loopback(each: Written, index: Index, book: Playbook, document: Document) -> Route | None:
    step = each.step
    if step.on_failure or not step.loopback:
        return None
    back = step.loopback
    named = back.target_step in index.steps
    target = back.target_step if named else index.first_of_phase.get(back.target_phase)
    if target is None:
        document.warn("loopback names no step or phase. It is ignored.", *each.where, "loopback")
        return None
    shared = (book.execution or Execution()).max_iterations
    return Route(target, shared if step.max_iterations is None else step.max_iterations)


def _stages(book: Playbook, size: Expansion) -> tuple[Stage, ...]:
    phases = [phase for phase in book.phases if phase.steps]
    rules: dict[str, list[str]] = {phase.phase: [] for phase in phases}
    on_completion: dict[str, list[str]] = {phase.phase: [] for phase in phases}

    def show(text: str, at: dict[str, list[str]], names: Iterable[str]) -> None:
        for name in dict.fromkeys(names):
            if name in at:
                at[name].append(text)
                size.add(len(text) + 3)

    for rule in book.validation_rules:
        show(rule.message, rules, rule.phases)
    for note in book.notifications:
        if note.trigger == "phase_completion":
            show(note.message, on_completion, note.phases or on_completion)
        else:
            show(f"On {note.trigger}: {note.message}", rules, note.phases)
    return tuple(
        Stage(p.phase, p.description, tuple(rules[p.phase]), tuple(on_completion[p.phase]))
        for p in phases
    )


def _sentences(value: object) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [sentence for part in parts for sentence in _sentences(part)]
    return [value.strip()] if isinstance(value, str) else []


def _merged(*names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for some in names for name in some))
