"""A workflow as priors and statistics see it: its steps, and which are meant to follow which."""

from collections.abc import Iterator

from waypost.domain.core.definition import Outline
from waypost.domain.core.vocabulary import END, START, as_context
from waypost.domain.workflow.graph import Node

MAX_SUGGESTED = 20


def outline(root: Node, nodes: dict[str, Node]) -> Outline:
    leaves = [node for node in nodes.values() if not node.children]
    suggested = {START: _named(_first(root))}
    for node in leaves:
        step = node.step
        suggested[step.name] = _named(_next(node))
        if step.routes:
            targets = (name for route in step.routes for name in _first(nodes[route.goto]))
            suggested[as_context(step.name, "failed")] = _named(targets)
    return Outline({node.step.name: node.step.stage for node in leaves}, suggested)


def _first(node: Node) -> Iterator[str]:
    """The steps with which a step or a group begins."""
    if not node.children:
        yield node.step.name
    for child in node.children:
        if not child.needs:
            yield from _first(child)


def _next(node: Node) -> Iterator[str]:
    if node.parent is None:
        yield END
        return
    if node.step.for_each or node.step.until:
        yield from _first(node)
    following = node.parent.needed_by[node.slot]
    for slot in following:
        yield from _first(node.parent.children[slot])
    if not following:
        yield from _next(node.parent)


def _named(names: Iterator[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name, _ in zip(names, range(MAX_SUGGESTED), strict=False)))
