"""The JSON Schema with which editors complete and check a playbook."""

import json

from waypost.adapters.outbound.formats.playbooks.shapes import Playbook


def playbook_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Playbook.model_json_schema(), indent=2) + "\n"
