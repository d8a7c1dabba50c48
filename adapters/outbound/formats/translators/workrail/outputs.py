"""What a step must return: a loop's decision, an assessment, and names for the context."""

import re
from typing import Any, NamedTuple

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Marked
from waypost.adapters.outbound.formats.translators.workrail import shapes
from waypost.adapters.outbound.formats.translators.workrail.scope import Run, Scope
from waypost.domain.expressions.tree import Node

LOOP_CONTROL = "wr.contracts.loop_control"
_DECIDE = "In place of an artifact, give `decision` in this step's output: `continue` or `stop`."


class Wanted(NamedTuple):
    returns: dict[str, Any] | None
    words: list[str]
    """The text that the prompt adds about it."""
    is_blocked: Node
    """Whether an assessment keeps the step open."""


def wanted(step: shapes.Step, name: str, scope: Scope, place: Place) -> Wanted:
    fields: dict[str, Any] = {}
    words, keys = [], dict[str, list[str]]()
    contract = step.output_contract
    for assessment in _assessments(step, scope, place.at("assessmentRefs")):
        lines = [f"## Assessment\n{assessment.purpose} Give these in this step's output:"]
        for dimension in assessment.dimensions:
            key = f"{assessment.id}.{dimension.id}" if dimension.id in fields else dimension.id
            fields[key] = {"enum": dimension.levels}
            keys.setdefault(assessment.id, []).append(key)
            lines.append(f"- `{key}` ({' or '.join(dimension.levels)}): {dimension.purpose}")
        words.append("\n".join(lines))
    required, blocks = list(fields), []
    for n, each in enumerate(step.assessment_consequences):
        level, only = each.when.any_equals_level, each.when.for_assessment
        judged = [key for of, some in keys.items() for key in some if only in (None, of)]
        if not (judged := [key for key in judged if level in fields[key]["enum"]]):
            message = f"No dimension that this step assesses has the level '{level}'."
            place.at("assessmentConsequences", n).refuse(message)
        blocks.append(b.among(level, (b.output(name, key) for key in judged)))
        words.append(
            f"While {' or '.join(judged)} is {level}, the step comes back. {each.effect.guidance}"
        )
    if contract and contract.contract_ref == LOOP_CONTROL:
        fields["decision"] = {"enum": ["continue", "stop"]}
        required += ["decision"] * contract.required
        words.append(_DECIDE)
    elif contract:
        ref = contract.contract_ref
        message = f"The schema of '{ref[:200]}' is built into WorkRail, so any object will do."
        scope.run.draft.once(place.at("outputContract"), "outputContract", message)
        words.append(f"Give the `{ref}` artifact as this step's output.")
    is_required = required or (contract and contract.required)
    schema: dict[str, Any] = {"type": "object" if is_required else ["object", "null"]}
    schema |= {"properties": fields, "additionalProperties": True} if fields else {}
    schema |= {"required": required} if required else {}
    return Wanted(schema if fields or contract else None, words, b.any_of(*blocks))


def let_decide(step: Marked) -> None:
    """Make a step return the loop's decision, for a loop in which no step has that contract."""
    schema = step.setdefault("returns", {"type": ["object", "null"]})
    schema.setdefault("properties", {})["decision"] = {"enum": ["continue", "stop"]}
    schema["additionalProperties"] = True
    step["prompt"] += f"\n\n{_DECIDE}"


def ask_for_names(run: Run) -> None:
    """Ask each step for all the names that are read later, since none declares which it sets."""
    last = {name: n for n, name in enumerate(run.reads)}
    for step, start in run.setters:
        if names := [name for name, n in last.items() if n >= start]:
            listed = re.sub(r"\{(?=\{)", "{ ", ", ".join(names))
            sentence = (
                "Return the context that you set as a JSON object in this step's output. "
                f"Later steps read: {listed}."
            )
            returns = step.get("returns", {"type": ["object", "null"]})
            run.draft.change(step, prompt=f"{step['prompt']}\n\n{sentence}", returns=returns)


def _assessments(step: shapes.Step, scope: Scope, place: Place) -> list[shapes.Assessment]:
    known = {each.id: each for each in scope.file.assessments}
    for name in step.assessment_refs:
        if name not in known:
            place.refuse(f"There is no assessment '{name[:200]}'.{suggestion(name, known)}")
    return [known[name] for name in dict.fromkeys(step.assessment_refs)]
