"""Rendering a reply as text, so that quoted content cannot imitate one of the reply's keys."""

import re
from typing import Any

import msgspec

_PROSE = re.compile(r"([\w.\[\]]+\.)?(prompt|priors)|data\.(?!feedback)[\w.\[\]-]+")
"""Matches the paths of values that waypost or a definition's author wrote for the model."""

_KEYS_OF_ANY_REPLY = ("status", "message", "error", "run_id", "next_call", "next_step", "left_out")
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Characters that break or reorder a line. JSON escapes only the first 32."""


def as_text(data: dict[str, Any]) -> str:
    """One line for each key. Prompts follow unescaped, so that they read as written.

    Notes, tasks and reasons stay on their key's line, as JSON. So does a prompt with a line that
    looks like waypost's, since some prompts quote a user.
    """
    keys = "|".join(map(re.escape, (*data, *_KEYS_OF_ANY_REPLY)))
    own_line = re.compile(rf"\s*(--- \S+ ---|({keys}):)")
    blocks: list[str] = []

    def lift(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: lift(item, f"{path}.{key}") for key, item in value.items()}
        if isinstance(value, list):
            return [lift(item, f"{path}[{n}]") for n, item in enumerate(value)]
        if _is_prose(value, path) and not any(map(own_line.match, value.splitlines())):
            blocks.append(f"\n--- {path} ---\n{value}")
            return "(below)"
        return value

    lines = [f"{key}: {on_one_line(lift(value, key))}" for key, value in data.items()]
    return "\n".join(lines + blocks)


def _is_prose(value: object, path: str) -> bool:
    if not isinstance(value, str) or not ("\n" in value or (len(value) > 40 and '"' in value)):
        return False
    return bool(_PROSE.fullmatch(path))


def on_one_line(value: object) -> str:
    if isinstance(value, str) and not _UNSEEN.search(value):
        return value
    encoded = msgspec.json.encode(value).decode()
    return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)
