"""What is known of a value before a run, and whether it can have a field."""

from collections.abc import Sequence
from typing import Any

from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.steps import Ask, RunCommand, Step

Known = dict[str, Any]
"""A JSON Schema that may be faulty. An empty one says nothing."""

_OPENING = ("$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "additionalProperties")


def known(schema: object) -> Known:
    return schema if isinstance(schema, dict) else {}


def output_of(step: Step, is_one_item: bool) -> Known:
    output = known(step.returns)
    if step.returns is None and isinstance(step.action, Ask | RunCommand):
        options = step.action.options if isinstance(step.action, Ask) else ()
        output = {"type": "string"} | ({"enum": list(options)} if options else {})
    return {"type": "array", "items": output} if step.for_each and not is_one_item else output


def descend(schema: Known, path: Sequence[str], start: int) -> tuple[Known, str]:
    """What is known of a path whose first `start` parts `schema` describes, or else its fault."""
    for n in range(start, len(path)):
        key, kind, whole = path[n], schema.get("type"), shortened(".".join(path[:n]), 200)
        fields, is_position = known(schema.get("properties")), key.lstrip("-").isdecimal()
        if key in fields:
            schema = known(fields[key])
        elif is_position and kind in ("array", "string"):
            schema = {} if "prefixItems" in schema else known(schema.get("items"))
        elif kind in ("array", "string", "number", "integer", "boolean"):
            return {}, f"{whole} has no field '{key}': {_why(str(kind), key)}"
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
    words = {"array": "a list", "string": "text", "boolean": "true or false"}.get(kind, "a number")
    if key in ("length", "size", "count") and kind in ("array", "string"):
        return f"it is {words}. Write `| length`."
    advice = {
        "array": " Take an item first, as in `[0]`.",
        "string": " If it holds JSON, declare that with a schema, or use `| from_json`.",
    }
    return f"it is {words}.{advice.get(kind, '')}"
