"""What is known of a value before a run, and whether it can have a field."""

from collections.abc import Sequence
from typing import Any

from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.steps import Ask, End, RunCommand, Step

Known = dict[str, Any]
"""A JSON Schema that may be invalid. An empty one means that nothing is known."""

Path = tuple[str, ...]

TYPE_WORDS = {
    "array": "a list",
    "boolean": "true or false",
    "number": "a number",
    "object": "a map",
    "string": "text",
}

_OPENING = ("$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "additionalProperties")


def known(schema: object) -> Known:
    return schema if isinstance(schema, dict) else {}


def kind_of(schema: Known) -> str:
    """The one type that a schema allows, as a key of TYPE_WORDS, or nothing."""
    kind = "number" if schema.get("type") == "integer" else str(schema.get("type"))
    return kind if kind in TYPE_WORDS else ""


def output_of(step: Step, is_one_item: bool = False) -> Known:
    output = _undeclared_output(step) if step.returns is None else known(step.returns)
    return {"type": "array", "items": output} if step.for_each and not is_one_item else output


def _undeclared_output(step: Step) -> Known:
    if isinstance(step.action, Ask) and step.action.options:
        return {"type": "string", "enum": list(step.action.options)}
    if step.action is None or isinstance(step.action, Ask | RunCommand):
        return {"type": "string"}
    return output_of(step.steps[-1]) if step.steps and _runs_to_its_last(step) else {}


def _runs_to_its_last(group: Step) -> bool:
    last = group.steps[-1]
    return last.required and not (last.when or last.skip_flags or _may_end_early(group))


def _may_end_early(step: Step) -> bool:
    return isinstance(step.action, End) or any(map(_may_end_early, step.steps))


def descend(schema: Known, path: Sequence[str], start: int) -> tuple[Known, str]:
    """Return the schema of a path, or an error. `schema` describes its first `start` parts."""
    for n in range(start, len(path)):
        key, kind, whole = path[n], kind_of(schema), shortened(".".join(path[:n]), 200)
        fields, is_position = known(schema.get("properties")), key.lstrip("-").isdecimal()
        if key in fields:
            schema = known(fields[key])
        elif is_position and kind in ("array", "string"):
            schema = {} if "prefixItems" in schema else known(schema.get("items"))
        elif kind not in ("", "object"):
            return {}, f"{whole} has no field '{key}': {_why(kind, key)}"
        elif fields and not any(map(schema.get, _OPENING)) and not _may_have(schema, key):
            advice = suggestion(key, fields) or f" It has: {shortened(', '.join(fields), 200)}."
            return {}, f"{whole} has no field '{key}'.{advice}"
        else:
            return {}, ""
    return schema, ""


def may_set(step: Step, name: str) -> bool:
    """Whether a step's output may be an object that has the field."""
    return step.returns is not None and not descend(known(step.returns), [name], 0)[1]


def _may_have(schema: Known, key: str) -> bool:
    required = schema.get("required")
    is_required = isinstance(required, list) and key in required
    return is_required or schema.get("additionalProperties") == {}


def _why(kind: str, key: str) -> str:
    words = TYPE_WORDS[kind]
    if key in ("length", "size", "count") and kind in ("array", "string"):
        return f"it is {words}. Write `| length`."
    advice = {
        "array": " Take an item first, as in `[0]`.",
        "string": " If it holds JSON, declare that with a schema, or use `| from_json`.",
    }
    return f"it is {words}.{advice.get(kind, '')}"
