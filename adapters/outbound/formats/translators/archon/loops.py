"""`loop` and `loop_group` nodes."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Marked
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.graph import Graph, Made, Output, Written
from waypost.adapters.outbound.formats.translators.archon.scope import Previous, Scope
from waypost.adapters.outbound.formats.translators.archon.work import bash, prompt
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node

Build = Callable[[list[Any], Place, Scope], Graph]
_IS_LATER = b.compared(b.ROUND, ">", 1)


def loop(written: Written, shape: shapes.Loop, scope: Scope, name: str, build: Build) -> Made:
    """Translate a loop. The work keeps the node's id, in a group with a round's other steps."""
    node, kind, place, _ = written
    draft, place = scope.run.draft, place.at(kind)
    _check(shape, kind, place)
    draft.pass_over(shape, place, shapes.NOT_APPLIED)
    gate = scope.beside(name, "gate") if shape.interactive else ""
    said = {"LOOP_USER_INPUT": b.output(gate)} if gate else {}
    if shape.nodes:
        previous = Previous(scope.beside(name, "previous"))
        scope = replace(scope, passing=said, previous=previous, stops=True)
        graph = build(shape.nodes, place.at("nodes"), scope)
        output, scope = graph.sinks[0].output, scope.at(graph, None)
        work = draft.step(place, name, steps=graph.steps)
    else:
        before = {"LOOP_PREV_OUTPUT": tree.If(_IS_LATER, b.output(name), b.NULL)}
        scope = replace(scope, passing=scope.passing | said | before)
        output = Output(name, "text" if node.output_format is None else "data")
        text = b.paragraphs(prompt(shape, scope, place), _where_to_signal(shape))
        work = draft.step(place, name, returns=node.output_format, prompt=text)
    after, until = _ending(shape, place, scope, name, output, gate)
    is_read = shape.nodes and previous.nodes
    steps = [*([_set_aside(previous, graph, place, scope)] if is_read else []), work, *after]
    if steps[1:]:
        draft.change(work, on_failure="stop")
        work = draft.step(place, scope.beside(name, "rounds"), steps=steps)
    until = b.any_of(b.ended(work["id"], "failed"), until)
    return Made([draft.change(work, until=until, max=shape.max_iterations)], output)


def _check(shape: shapes.Loop, kind: str, place: Place) -> None:
    bodies = [key for key in ("prompt", "command", "nodes") if getattr(shape, key)]
    if bodies not in ([["nodes"]] if kind == "loop_group" else [["prompt"], ["command"]]):
        needed = "`nodes`" if kind == "loop_group" else "either a `prompt` or a `command`"
        place.refuse(f"A `{kind}` needs {needed}, and no other work.")
    if not (shape.until or shape.until_bash or shape.until_field):
        place.refuse("A loop needs `until`, `until_bash` or `until_field`, or it cannot end.")


def _ending(
    shape: shapes.Loop, place: Place, scope: Scope, name: str, output: Output, gate: str
) -> tuple[list[Marked], Node]:
    """Return the steps that follow a round's work, and the condition that ends the loop."""
    draft, steps, signs = scope.run.draft, [], list[Node]()
    if shape.until:
        signs.append(tree.Search(output.whole, _signal(shape.until)))
    if shape.until_field:
        signs.append(b.compared(output.field(shape.until_field), "==", True))
    if shape.until_bash:
        keys = bash(shape.until_bash, scope, at := place.at("until_bash"))
        steps.append(draft.step(at, scope.beside(name, "check"), on_failure="continue", **keys))
        signs.append(b.ended(steps[0]["id"], "passed"))
    is_done = b.any_of(*signs)
    if not gate:
        return steps, is_done
    when = b.all_of(b.ended(name, "passed"), b.negated(is_done) if shape.signal_completes else None)
    question = scope.text(shape.gate_message, place.at("gate_message"))
    steps.append(draft.step(place, gate, when=when, on_failure="continue", ask=question))
    is_content = b.all_of(b.ended(gate, "passed"), b.negated(b.filtered(b.output(gate), "trim")))
    return steps, is_done if shape.signal_completes else b.all_of(is_done, is_content)


def _signal(word: str) -> str:
    """Return a pattern for the word inside matching tags, alone on a line, or at the end."""
    word = re.escape(word)
    in_tags = rf"(?i:<([a-z][\w-]*+)[^<>]*>\s*{word}\s*</\1>)"
    return rf"{in_tags}|(?m:^[ \t]*{word}[ \t\r]*$)|(?<!\w){word}[\s.,;:!?]*$"


def _where_to_signal(shape: shapes.Loop) -> str:
    """Tell the agent where to signal. Unlike Archon, waypost sees only the step's output."""
    return f"Signal {shape.until} in this step's output, or it will not be seen." * bool(
        shape.until
    )


def _set_aside(previous: Previous, graph: Graph, place: Place, scope: Scope) -> Marked:
    pairs = []
    for name, where in previous.nodes.items():
        if name and name not in graph.nodes:
            message = f"There is no node '{name}' in this loop.{suggestion(name, graph.nodes)}"
            where.refuse(message, f"$LOOP_PREV.{name}")
        made = graph.made[name] if name else graph.sinks[0]
        pairs.append((Constant(name or "$output"), made.output.whole))
    value = tree.If(_IS_LATER, tree.MapOf(tuple(pairs)), b.NULL)
    return scope.run.draft.step(place, previous.step, value=value)
