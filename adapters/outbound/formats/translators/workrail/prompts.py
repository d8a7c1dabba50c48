"""The words that an agent is given for a step."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from waypost.adapters.outbound.formats.document import Place, lookup
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translators.workrail import shapes
from waypost.adapters.outbound.formats.translators.workrail.conditions import condition
from waypost.adapters.outbound.formats.translators.workrail.scope import Scope
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node
from waypost.domain.expressions.values import as_text

MAX_QUOTED = 1_000
"""The characters of a fragment that go in one expression, whose length is limited."""


def prompt(step: shapes.Step, scope: Scope, place: Place) -> Node:
    blocks = step.prompt_blocks
    own = [
        step.title and f"# {step.title}",
        step.agent_role,
        _bullets(step.guidance),
        step.prompt,
        *(_blocks(blocks, scope, place.at("promptBlocks")) if blocks else ()),
    ]
    text = scope.text("\n\n".join(each.strip() for each in own if each.strip()) or step.id, place)
    for n, fragment in enumerate(step.prompt_fragments):
        text = b.text(text, _fragment(fragment, scope, place.at("promptFragments", n)))
    if step.validation_criteria:
        message = "'validationCriteria' is not applied: the agent is told its messages, untested."
        scope.run.draft.once(place.at("validationCriteria"), "validationCriteria", message)
    more = {
        "Your notes must meet these": list(_messages(step.validation_criteria)),
        "Functions": step.function_definitions,
        "Guidance": [] if scope.arguments is None else scope.file.meta_guidance,
    }
    return b.paragraphs(text, *_sections(more, scope, place), *_items(text, scope))


def preamble(scope: Scope, place: Place) -> list[str]:
    """What the workflow says once, for all its steps."""
    file = scope.file
    lists = {
        "Preconditions of the workflow": file.preconditions,
        "Questions to settle first": file.clarification_prompts,
        "Guidance for every step": file.meta_guidance,
        "References": file.references,
        "Functions": file.function_definitions,
    }
    return _sections(lists, scope, place)


def _blocks(blocks: shapes.Blocks, scope: Scope, place: Place) -> list[str]:
    scope.run.draft.pass_over(blocks, place, {})
    goal, numbers = _words(blocks.goal, scope, place), count(1)
    steps = filter(None, (_words(each, scope, place) for each in blocks.procedure))
    procedure = "\n".join(f"{next(numbers)}. {each}" for each in steps)
    outputs = [f"{name}: {_words(v, scope, place)}" for name, v in blocks.output_required.items()]
    return [
        goal and f"## Goal\n{goal}",
        *_sections({"Constraints": blocks.constraints}, scope, place),
        procedure and f"## Procedure\n{procedure}",
        *_sections({"Output required": outputs, "Verify": blocks.verify}, scope, place),
    ]


def _sections(lists: dict[str, list[Any]], scope: Scope, place: Place) -> list[str]:
    texts = {
        t: _bullets([_words(each, scope, place) for each in items]) for t, items in lists.items()
    }
    return [f"## {title}\n{text}" for title, text in texts.items() if text]


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items if item)


def _words(value: Any, scope: Scope, place: Place) -> str:
    match value:
        case list():
            return "".join(_words(part, scope, place) for part in value)
        case {"kind": "text"}:
            return as_text(value.get("text"))
        case {"kind": "ref"}:
            name = str(value.get("refId"))[:200]
            message = f"A `ref` such as '{name}' is not applied: its text is built into WorkRail."
            scope.run.draft.once(place, "ref", message, name)
            return ""
        case dict():
            return "; ".join(f"{key}: {as_text(each)}" for key, each in value.items())
    return as_text(value)


def _messages(criteria: Any) -> Iterator[str]:
    if isinstance(criteria, list):
        yield from (message for each in criteria for message in _messages(each))
    elif isinstance(criteria, dict):
        yield as_text(lookup(criteria, "message"))
        yield from _messages([criteria.get(key) for key in ("and", "or", "not")])


def _fragment(fragment: shapes.Fragment, scope: Scope, place: Place) -> Node:
    holds = condition(fragment.when, scope, place.at("when"))
    text = scope.text(f"\n\n{fragment.text}", place)
    if isinstance(holds, Constant):
        return text if holds.value else b.text()
    pieces: list[Node] = []
    for part in text.parts:
        if isinstance(part, str):
            pieces += [Constant(part[n : n + MAX_QUOTED]) for n in range(0, len(part), MAX_QUOTED)]
        else:
            pieces.append(part)
    return b.text(*(tree.If(holds, piece, b.NULL) for piece in pieces))


def _items(text: Node, scope: Scope) -> Iterator[Node]:
    """Yield lines that give the loop's item, which WorkRail's agent would find in its context."""
    read = {path[0] for path in tree.paths(tree.Expression("", text))}
    for each in scope.rounds:
        if each.loop.type == "forEach" and each.alias not in read:
            yield b.text(f"{each.loop.item_var}: ", tree.path_to(each.alias))
