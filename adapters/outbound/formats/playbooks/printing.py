"""Printing a definition of any format as one playbook, with its prompts inline."""

import re
from collections import Counter
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.numbers import Typed, plain_number
from waypost.adapters.outbound.formats.playbooks.extending import steps_in
from waypost.adapters.outbound.formats.playbooks.sifting import copied
from waypost.adapters.outbound.formats.syntax import plain_key
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Step

SHORT = 72
"""The length up to which a list or a map of plain values is kept on one line."""
_UNPRINTABLE = re.compile(
    r"[^\n\t\x20-\x7e\xa1-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\U00010000-\U0010ffff]"
)


def printed(book: Document, process: Process) -> str:
    """Print a playbook. `process` was read from `book`, and supplies its prompt files' text."""
    data = copied(book.data)
    for name, (step, _) in steps_in(data):
        if name in process.nodes:
            _take_in_prompt(step, process.nodes[name].step)
    if lookup(data, "inputs") == {} and "{{" not in str(data):
        data = {key: value for key, value in data.items() if plain_key(key) != "inputs"}
    uses = Counter(repr(lookup(step, "uses")) for _, (step, _) in steps_in(data))
    yaml, text = YAML(), StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1_000_000
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(_Styler({each for each, count in uses.items() if count > 1}).styled(data), text)
    return text.getvalue()


def _take_in_prompt(written: dict[Any, Any], step: Step) -> None:
    if step.action or lookup(written, "prompt"):
        return
    gone = ("promptfile", "miniprompt", "prerequisites", "outputs", "required")
    for key in [key for key in written if plain_key(key) in gone]:
        del written[key]
    needs = {
        "requiredContext": step.needs,
        "optionalContext": step.could_use,
        "skipConditions": step.skip_flags,
        "mcpServers": step.servers,
    }
    more = {
        "prerequisites": {k: list(v) for k, v in needs.items() if v},
        "outputs": [*step.outputs],
    }
    written |= {key: value for key, value in more.items() if value}
    written |= ({} if step.required else {"required": False}) | {"prompt": step.prompt}


class _Styler:
    """Styles the YAML. A playbook inlined in several `uses` is written once, under an anchor."""

    def __init__(self, repeated: set[str]) -> None:
        self._repeated = repeated
        self._anchored: dict[str, CommentedMap] = {}

    def styled(self, value: Any, key: object = "") -> Any:
        if isinstance(value, dict | list):
            if key == "uses" and (whole := repr(value)) in self._repeated:
                if whole not in self._anchored:
                    self._anchored[whole] = shared = self._collection(value, key)
                    shared.yaml_set_anchor(f"playbook-{len(self._anchored)}", always_dump=True)
                return self._anchored[whole]
            return self._collection(value, key)
        if isinstance(value, Typed):
            return value.text if key in ("id", "needs", "goto", "options") else plain_number(value)
        if isinstance(value, str) and "\n" in value and not _UNPRINTABLE.search(value):
            is_plain_block = not value[0].isspace() and not value.endswith("\n\n")
            return (LiteralScalarString if is_plain_block else DoubleQuotedScalarString)(value)
        if isinstance(value, str) and (_UNPRINTABLE.search(value) or value.startswith(("'", "{"))):
            return DoubleQuotedScalarString(value)
        return value

    def _collection(self, value: dict[Any, Any] | list[Any], key: object) -> Any:
        styled: CommentedMap | CommentedSeq
        if isinstance(value, dict):
            styled = CommentedMap((self.styled(k), self.styled(v, k)) for k, v in value.items())
        else:
            styled = CommentedSeq(self.styled(item, key) for item in value)
        items = value.values() if isinstance(value, dict) else value
        is_flat = all(re.fullmatch(r"[\w./ -]*", str(item)) for item in items)
        if is_flat and len(str(value)) <= SHORT and key not in ("", "steps"):
            styled.fa.set_flow_style()
        return styled
