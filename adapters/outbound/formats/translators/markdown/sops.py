"""An Agent SOP: parameters, and numbered headings under `Steps`."""

import re
from collections.abc import Iterator
from typing import Any

from waypost.adapters.outbound.formats.expressions.building import filtered, text
from waypost.adapters.outbound.formats.translation.draft import Marked, playbook
from waypost.adapters.outbound.formats.translators.markdown.page import Page, Section
from waypost.adapters.outbound.formats.translators.markdown.steps import Part, slug, steps_of
from waypost.domain.expressions.tree import Json, Node, path_to

_NUMBERED = re.compile(r"\W*(?:step +[0-9]+\b(?!\.[0-9])|[0-9]+[.)](?![0-9]))(.*)", re.IGNORECASE)
_PARAMETER = re.compile(
    r"\*\*`?(?P<name>[^*`\n]+)`?\*\* *\((?P<need>required|optional)"
    r"""(?:[,;] *defaults?(?: to)?:? *"""
    r"""(?P<default>"[^"\n]*"|(?:[^()\n]|\([^()\n]*\))*)|[^()\n]*)\)"""
    r"[ :\u2013\u2014-]*(?P<about>.*)",
    re.IGNORECASE | re.DOTALL,
)


def sop(page: Page) -> Marked:
    home, overview = _section(page, "steps"), _section(page, "overview")
    inside = [s for s in page.sections if home and s.lines.start in home.lines[1:]]
    numbered = [(s, found[1]) for s in inside if (found := _NUMBERED.match(s.title))]
    if not numbered:
        page.place(home.lines.start if home else 0).refuse(
            "An SOP needs a heading `## Steps`, and under it headings such as `### 1. Plan`."
        )
    level = min(section.level for section, _ in numbered)
    parts = [Part(title, s.lines, page.text(s.lines)) for s, title in numbered if s.level == level]
    inputs = dict(_parameters(page))
    description = page.text(overview.own) if overview else page.description
    steps = steps_of(page, parts, _listed(inputs))
    return playbook(page.place(), page.title, description, inputs, steps=steps)


def _section(page: Page, name: str) -> Section | None:
    named = (each for each in page.sections if slug(each.title) == name)
    return min(named, key=lambda each: each.level, default=None)


def _parameters(page: Page) -> Iterator[tuple[str, dict[str, Any]]]:
    section = _section(page, "parameters")
    for item in page.items:
        if not section or item.lines.start not in section.lines or item.list_start is None:
            continue
        if found := _PARAMETER.match(written := page.item_text(item)):
            schema = {"description": found["about"].strip()}
            is_optional = found["need"].lower() == "optional" or found["default"]
            default = {"default": _default(found["default"])} if is_optional else {}
            yield found["name"].strip(), schema | default
        elif re.match(r"\*\*`?[\w-]+`?\*\*", written):
            message = "This is no input, since it is marked neither `(required)` nor `(optional)`."
            page.draft.once(page.place(item.lines.start), "parameter", message)


def _default(written: str | None) -> Json:
    if not (written := (written or "").strip()):
        return None
    if len(written) > 1 and written[0] == written[-1] and written[0] in "\"'`":
        return written[1:-1]
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?", written):
        return float(written) if "." in written else int(written)
    return {"true": True, "false": False}.get(written.lower(), written)


def _listed(inputs: dict[str, dict[str, Any]]) -> Node:
    """List the parameters for the prompt. The agent fills in an SOP's `{name}` from this list."""
    parts: list[str | Node] = ["Parameters:"] if inputs else []
    for name in inputs:
        parts += [f"\n- {name}: ", filtered(path_to("inputs", name), "default", "(not given)")]
    return text(*parts)
