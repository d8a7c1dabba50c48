"""Playbooks: a list of steps, or phases of them. Its parts are in `playbooks/`.

Other tools' workflows are read here too, once `translators/` has made playbooks of them.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.expressions.compiler import Compiler
from waypost.adapters.outbound.formats.mistakes.finding import mistakes_in
from waypost.adapters.outbound.formats.playbooks.guards import outcome_check
from waypost.adapters.outbound.formats.playbooks.places import Places
from waypost.adapters.outbound.formats.playbooks.prompts import Prompts
from waypost.adapters.outbound.formats.playbooks.shapes import Execution, Playbook
from waypost.adapters.outbound.formats.playbooks.sifting import sift
from waypost.adapters.outbound.formats.playbooks.steps import Builder
from waypost.adapters.outbound.formats.playbooks.uses import Uses
from waypost.adapters.outbound.formats.playbooks.written import Index
from waypost.adapters.outbound.formats.safeguards import with_stages_gated
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.workflow.process import Process, Stage
from waypost.domain.workflow.steps import Step


def read_file(document: Document, sources: Sources) -> Process | None:
    used = Uses(sources, _read).read(document)
    return used.process if used else None


def _read(document: Document, uses: Uses) -> Process:
    prompts, places = Prompts(document, uses.sources), Places(document)
    data, has_new_keys = sift(document, lambda step: bool(prompts.mini.find("", step)))
    book = document.parse(Playbook, data=data)
    index, size = Index(book, document), Expansion(document.path, uses.sources)
    uses.sources.count_steps(len(index.all), document.path)
    index.check()
    names = frozenset(["steps", "run", *(["inputs", "vars"] if has_new_keys else [])])
    compiler = Compiler(document, names, has_new_keys, index.ids, book.inputs)
    builder = Builder(index, prompts, uses, places, size)
    steps = [builder.step(each, compiler) for each in index.top]
    process = _process(
        book, with_stages_gated(steps) if book.gate_stages else steps, document, size
    )
    if book.outcome:
        process = replace(process, outcome=outcome_check(book.outcome, compiler, book.inputs))
    if len(index.ids) < len(index.all):
        raise Broken
    for mistake in mistakes_in(process, allow_brackets=not has_new_keys):
        places.report(mistake)
    return process


def _process(book: Playbook, steps: list[Step], document: Document, size: Expansion) -> Process:
    execution = book.execution or Execution()
    return Process(
        kind="playbook",
        name=document.name,
        title=book.name or document.name,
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
        inputs={name: {} if schema is None else schema for name, schema in book.inputs.items()},
    )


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
