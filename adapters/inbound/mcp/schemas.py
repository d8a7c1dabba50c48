"""Input schemas that every client accepts: no `$ref`, `anyOf`, `oneOf` or `allOf`, and short."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]
_DROPPED = {"$defs", "$ref", "additionalProperties", "anyOf", "default", "title"}


def input_schema(arguments: type[BaseModel]) -> Schema:
    schema = arguments.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}))
    flat.pop("description", None)
    return flat


def _flatten(schema: Schema, definitions: Schema) -> Schema:
    """Inline a schema's references. Where several types are allowed, advertise the first."""
    flat = {key: value for key, value in schema.items() if key not in _DROPPED}
    if "$ref" in schema:
        named = _flatten(definitions[schema["$ref"].rpartition("/")[2]], definitions)
        return {key: value for key, value in named.items() if key != "description"} | flat
    if "anyOf" in schema:
        return _flatten(schema["anyOf"][0], definitions) | flat
    if "items" in flat:
        flat["items"] = _flatten(flat["items"], definitions)
    if "properties" in flat:
        flat["properties"] = {k: _flatten(v, definitions) for k, v in flat["properties"].items()}
    return {"type": "string"} | flat
