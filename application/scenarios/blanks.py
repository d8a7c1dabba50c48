"""The output of a step about which a scenario says nothing."""

from waypost.domain.expressions.tree import Json

_EMPTY: dict[str, Json] = {"string": "", "number": 0, "integer": 0, "boolean": False, "array": []}


def blank(schema: object) -> Json:
    """Return the emptiest value of a schema's type. It may not satisfy the schema's other rules."""
    if not isinstance(schema, dict):
        return None
    for choices in ([schema[k] for k in ("default", "const") if k in schema], schema.get("enum")):
        if choices:
            first: Json = choices[0]
            return first
    kind = schema.get("type", "object" if "required" in schema else None)
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        fields = schema.get("properties", {})
        return {name: blank(fields.get(name)) for name in schema.get("required", ())}
    return _EMPTY.get(str(kind))
