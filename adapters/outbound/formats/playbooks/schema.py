"""The JSON Schema with which editors complete and check a playbook."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from waypost.adapters.outbound.formats.mistakes.schemas import TYPES
from waypost.adapters.outbound.formats.playbooks.shapes import Playbook

_SCHEMA = {"$ref": "#/$defs/Schema"}
_USUAL_KEYWORDS = {
    "type": {"anyOf": [{"enum": list(TYPES)}, {"type": "array"}], "description": "Its type."},
    "description": {"type": "string", "description": "What it is, for whoever supplies it."},
    "default": {"description": "Makes an input optional."},
    "enum": {"type": "array", "description": "The values that it may have."},
    "items": _SCHEMA | {"description": "The schema of each item of an array."},
    "properties": {
        "type": "object",
        "additionalProperties": _SCHEMA,
        "description": "The schema of each field of an object.",
    },
    "required": {"type": "array", "description": "The fields that an object must have."},
    "pattern": {"type": "string", "description": "A regular expression that the text must hold."},
}
"""The JSON Schema keywords included for editors, so that they need to fetch nothing."""


class _ForEditors(GenerateJsonSchema):
    """Omits generated titles and `null` types, which an editor would show and offer."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") in (None, "", [], {}):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)


def playbook_schema() -> str:
    schema = Playbook.model_json_schema(schema_generator=_ForEditors)
    parts = schema["$defs"]
    for part in parts.values():
        del part["title"]
    parts["Schema"] = {"type": ["object", "boolean"], "properties": _USUAL_KEYWORDS}
    parts["StepShape"]["properties"]["returns"] |= _SCHEMA
    schema["properties"]["inputs"]["additionalProperties"] = {"anyOf": [_SCHEMA, {"type": "null"}]}
    _allow_extending(schema)
    return json.dumps({"$schema": _ForEditors.schema_dialect} | schema, indent=2) + "\n"


def _allow_extending(schema: dict[str, Any]) -> None:
    """Allow `extends`, with which steps are keyed by id and null removes a key."""
    keys = {
        key: {"anyOf": [{"$ref": f"#/$defs/StepShape/properties/{key}"}, {"type": "null"}]}
        for key in schema["$defs"]["StepShape"]["properties"]
        if key != "id"
    }
    top = schema["properties"]
    top["extends"] = {"type": "string", "description": "The definition whose steps get these keys."}
    by_id = {"type": "object", "additionalProperties": {"type": "object", "properties": keys}}
    listed, top["steps"] = top["steps"], {"description": top["steps"].pop("description")}
    schema["if"] = {"required": ["extends"]}
    schema["then"] = {"properties": {"steps": by_id}, "required": ["steps"]}
    schema["else"] = {"properties": {"steps": listed}}
