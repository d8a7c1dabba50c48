"""An Archon workflow as a playbook, with those that it includes or calls."""

from dataclasses import replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Draft, Marked, playbook
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.children import child, given_to_child
from waypost.adapters.outbound.formats.translators.archon.conditions import condition
from waypost.adapters.outbound.formats.translators.archon.gates import approval
from waypost.adapters.outbound.formats.translators.archon.graph import Graph, Made, Output, Written
from waypost.adapters.outbound.formats.translators.archon.loops import loop
from waypost.adapters.outbound.formats.translators.archon.project import Project
from waypost.adapters.outbound.formats.translators.archon.scope import Run, Scope
from waypost.adapters.outbound.formats.translators.archon.work import work
from waypost.domain.core.errors import LimitExceeded
from waypost.domain.expressions.tree import Constant, Node

MAX_INCLUDES = 3


def translate(draft: Draft) -> Marked:
    return _workflow(Scope(Run(draft, Project(draft)), (draft.document.origin(),)), {})[0]


def _workflow(scope: Scope, given: dict[str, Node]) -> tuple[Marked, Output]:
    run, top, file = scope.run, scope.files[-1], _parsed(scope)
    for name, declared in file.inputs.items():
        declared = declared or shapes.Input()
        default = None if declared.required else ""
        default = default if declared.default is None else declared.default
        about = declared.description or None
        run.inputs[name] = Marked(top.at("inputs", name), description=about, default=default)
    for name in given:
        run.input(name)
    graph = _graph(file.nodes, top.at("nodes"), scope)
    steps = [*graph.steps, _verdict(graph, scope)]
    return playbook(top, file.name, file.description, run.inputs, steps=steps), _output(
        file, graph, top
    )


def _parsed(scope: Scope) -> shapes.Workflow:
    top = scope.files[-1]
    file = top.parse(shapes.Workflow, top.document.data)
    scope.run.draft.pass_over(file, top, shapes.NOT_APPLIED, idle=("tags",))
    return file


def _output(file: shapes.Workflow, graph: Graph, top: Place) -> Output:
    if file.returns and file.returns not in graph.nodes:
        message = f"There is no node '{file.returns}'.{suggestion(file.returns, graph.nodes)}"
        top.at("returns").refuse(message)
    return (graph.made[file.returns] if file.returns else graph.sinks[0]).output


def _verdict(graph: Graph, scope: Scope) -> Marked:
    """Build the last step, which fails the run if a branch failed. A failure stops no other
    branch."""
    results = [b.result(name) for name in graph.results]
    nodes = (each.node for each in graph.nodes.values())
    one_runs = any(not (node.depends_on or node.when or node.include) for node in nodes)
    none_passed = None if one_runs else b.negated(b.among("passed", results))
    return scope.run.draft.step(
        scope.files[-1],
        scope.new_id("verdict"),
        needs=[each.steps[-1]["id"] for each in graph.sinks],
        when=b.any_of(b.among("failed", results), none_passed),
        finish="failure",
        reason="A node failed." if one_runs else "A node failed, or none passed.",
    )


def _graph(nodes: list[Any], place: Place, scope: Scope) -> Graph:
    draft = scope.run.draft
    graph = Graph(draft, nodes, place)
    names = {name: scope.new_id(name) for name in graph.nodes}
    for written in graph.order:
        node, here = written.node, scope.at(graph, written.node.id)
        made = graph.made[node.id] = _node(written, here, names[node.id])
        first = made.steps[0]
        own = condition(node.when, here, written.place.at("when")) if node.when else None
        is_retried = "until" in first and written.kind not in ("loop", "loop_group")
        response = (None if is_retried else "stop") if scope.stops else "continue"
        draft.change(
            first,
            needs=[graph.made[name].steps[-1]["id"] for name in dict.fromkeys(node.depends_on)],
            when=b.all_of(graph.trigger(node), own),
            on_failure=None if "on_failure" in first or "finish" in first else response,
        )
    return graph


def _node(written: Written, scope: Scope, name: str) -> Made:
    node, kind, place, _ = written
    if rounds := node.loop or node.loop_group:
        return loop(written, rounds, scope, name, _graph)
    if node.approval:
        return approval(node.approval, place.at(kind), scope, name)
    if node.cancel is not None:
        reason = scope.text(node.cancel, place.at(kind))
        step = scope.run.draft.step(place, name, finish="failure", reason=reason)
        return Made([step], Output(name, "nothing"))
    if node.include:
        return _included(written, scope, name, _entered(node.include, place.at(kind), scope))
    if node.workflow:
        run, given = scope.run, given_to_child(written, scope)
        files = _entered(node.workflow, place.at(kind), scope)
        book, output = _workflow(Scope(Run(run.draft, run.project, True), files), given)
        return child(written, scope, name, given, book, output)
    return work(written, scope, name)


def _included(written: Written, outer: Scope, name: str, files: tuple[Place, ...]) -> Made:
    """Inline an included workflow. Its dependents wait for the nodes that nothing in it needs."""
    node, _, place, _ = written
    if outer.includes == MAX_INCLUDES:
        place.at("include").refuse(f"Archon takes includes at most {MAX_INCLUDES} deep.")
    scope = replace(outer, files=files, prefix=f"{name}.", sights=(), includes=outer.includes + 1)
    file, bound = _parsed(scope), dict[str, Node]()
    for key, declared in file.inputs.items():
        if declared and declared.required and declared.default is None and key not in node.given:
            place.refuse(f"'{file.name}' needs the input '{key}'. Add it under `with`.")
        bound[key] = Constant(declared and declared.default)
    bound |= {key: outer.value(value, place.at("with", key)) for key, value in node.given.items()}
    graph = _graph(file.nodes, files[-1].at("nodes"), replace(scope, bound=bound))
    group = scope.run.draft.step(place, name, steps=graph.steps)
    ends = [end for each in graph.sinks for end in each.ends]
    may_fail = [name] if node.when else []
    return Made([group], _output(file, graph, files[-1]), ends, [*graph.results, *may_fail])


def _entered(name: str, place: Place, scope: Scope) -> tuple[Place, ...]:
    files = (*scope.files, scope.run.project.workflow(name, place).origin())
    if files[-1].document.path in (each.document.path for each in scope.files):
        chain = " takes in ".join(str(each.document.get("name")) for each in files)
        place.refuse(f"The workflows make a cycle: {chain}.")
    if len(scope.files) > (most := scope.run.draft.sources.limits.uses_depth):
        place.refuse(LimitExceeded("uses_depth", most, "The depth of workflows").message)
    return files
