"""Another playbook as an arm of an experiment, and the safeguards that it would weaken."""

from collections.abc import Iterator

from msgspec.structs import replace

from waypost.domain.core.vocabulary import Mode, stricter
from waypost.domain.expressions.tree import Schema
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Ask, RunCommand, Step

_ANNOTATIONS = {"description", "title", "examples", "default"}


def as_variant(current: Process, variant: Process) -> Process:
    """Give the variant the current playbook's name, description and outcome, so only steps
    differ."""
    return replace(
        variant, name=current.name, title=current.title, description=current.description,
        category=current.category, tags=current.tags, metadata=current.metadata,
        mode=variant.mode or current.mode, outcome=current.outcome,
    )  # fmt: skip


def unlike_inputs(current: Process, variant: Process) -> list[str]:
    """The inputs for which one of them would refuse a value that the other takes."""

    def demands(schema: Schema | None) -> object:
        if not isinstance(schema, dict):
            return schema
        return {k: v for k, v in schema.items() if k not in _ANNOTATIONS}, "default" in schema

    names = current.inputs | variant.inputs
    return [n for n in names if demands(current.inputs.get(n)) != demands(variant.inputs.get(n))]


def weakenings(current: Process, variant: Process) -> Iterator[str]:
    was, now = current.mode or Mode.ADVISE, variant.mode or Mode.ADVISE
    if stricter(was, now) is not now:
        yield f"The mode is {now}, where it was {was}."
    if current.gate_stages_under_enforce and not variant.gate_stages_under_enforce:
        yield "Phases no longer end at a gate under enforce."
    for name, node in current.nodes.items():
        step, other = node.step, variant.nodes.get(name)
        if _is_gate(step):
            changes = _of_gate(node, other) if other and _is_gate(other.step) else ["is gone"]
            yield from (f"The gate of '{name}' {change}." for change in changes)
        if checks := _checks(step):
            renamed = (each for each in variant.nodes.values() if checks <= _checks(each.step))
            other = other if other and _checks(other.step) else next(renamed, None)
            changes = _of_check(node, other) if other else ["is gone"]
            yield from (f"The check of '{name}' {change}." for change in changes)
    for name, node in variant.nodes.items():
        ends = node.step.ends and (
            name not in current.nodes or current.nodes[name].step != node.step
        )
        if ends and current.root.holds_required_check:
            yield f"'{name}' may end the run before a check."


def _of_gate(was: Node, now: Node) -> list[str]:
    is_conditional = now.step.approval_when not in (None, was.step.approval_when)
    return ["is under a new condition"] * (is_conditional or _has_new_condition(was, now))


def _of_check(was: Node, now: Node) -> list[str]:
    old, new = was.step, now.step
    passes_by = {*new.skip_flags, *new.needs, *new.servers} - {
        *old.skip_flags,
        *old.needs,
        *old.servers,
    }
    changes = {
        "tests something else": not _checks(old) <= _checks(new) or old.env != new.env,
        "is no longer kept": old.keeps and not new.keeps,
        "may be skipped": (old.required and not new.required) or bool(passes_by),
        "is under a new condition": _has_new_condition(was, now),
        "may fail without stopping anything": _continues(now) and not _continues(was),
    }
    return [change for change, holds in changes.items() if holds]


def _is_gate(step: Step) -> bool:
    return step.approval or isinstance(step.action, Ask)


def _checks(step: Step) -> set[tuple[str, ...]]:
    found: set[tuple[str, ...]] = set()
    if isinstance(step.action, RunCommand):
        found.add((step.action.command, "pass"))
    if verify := step.verify:
        found |= {(file,) for file in verify.files}
        found |= {(verify.command, verify.expect)} if verify.command else set()
    return found


def _has_new_condition(was: Node, now: Node) -> bool:
    def conditions(node: Node) -> set[str]:
        return {c.source for n in node.lineage() for c in (n.step.when, n.step.for_each) if c}

    return not conditions(now) <= conditions(was)


def _continues(node: Node) -> bool:
    return any(each.step.on_failure == "continue" for each in node.lineage())
