"""Why a file could not be parsed, and on which line, in words that say what to do."""

import re

from ruamel.yaml.error import YAMLError

from waypost.adapters.outbound.formats.lookalikes import lines_of, lookalike
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.core.limits import Limits

_USUAL_CAUSES = {
    r"(?m):[ \t]+\{\{|\{\w+:[ \t][^\"'\n]*\{\{": "Put text that holds `{{ }}` in quotes.",
    r"(?m)^\W*```": "Remove the Markdown code fence (```).",
    r"(?m)^\s*(//|/\*)": "JSON has no comments.",
    r",\s*[]}]": "Remove the comma after the last item.",
    r"(?m)^ *\t+[^\t\"]": "Indent with spaces, not tabs.",
}
_PAST = {
    "nesting": "The file's nesting",
    "definition_bytes": "The file, with its aliases expanded,",
    "definition_values": "The number of keys and values in the file",
}


class Malformed(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def past_limit(name: str, limits: Limits, line: int = 1) -> Malformed:
    return Malformed(line, LimitExceeded(name, getattr(limits, name), _PAST[name]).message)


def not_utf_8(content: bytes, position: int, reason: str = "") -> Malformed:
    line = len(lines_of(content[:position].decode(errors="replace")))
    return Malformed(line, f"The file is not UTF-8 text{reason}. Save it as UTF-8.")


def bad_yaml(error: YAMLError, content: bytes, advice: str = "") -> Malformed:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        reason = getattr(error, "reason", error)
        return not_utf_8(content, getattr(error, "position", 0), f" ({reason})")
    problem = " ".join(str(getattr(error, key) or "") for key in ("problem", "context")).strip()
    began = (getattr(error, "context_mark", None) or mark).line + 1
    return explained(f"Not valid YAML: {problem[:300]}.{advice}", content, mark.line + 1, began)


def explained(message: str, content: bytes, line: int, began: int) -> Malformed:
    """Add advice on the usual causes to a parser's error, from the text on or near its line.

    `began` is the line on which the parser started the construct that it could not finish.
    """
    text = content.decode(errors="replace")
    lines = lines_of(text)
    before = next((n for n in range(min(line - 1, len(lines)), 0, -1) if lines[n - 1].strip()), 1)
    near = "\n".join(lines[max(line - 2, 0) : line])[:2_000]
    for sign, advice in _USUAL_CAUSES.items():
        if re.search(sign, near):
            return Malformed(line, f"{message} {advice}")
    if found := lookalike(text, before, line) or lookalike(text, began, began):
        return Malformed(found[0], f"{message} {found[1]}")
    return Malformed(line, message)
