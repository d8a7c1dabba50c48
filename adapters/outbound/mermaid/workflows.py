"""A workflow, drawn with its groups, loops, conditions, routes and gates."""

from collections.abc import Iterator

from waypost.adapters.outbound.mermaid.chart import Chart, Form
from waypost.adapters.outbound.mermaid.stages import by_stage
from waypost.application.wording import duration, times
from waypost.domain.expressions.tree import Expression
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import (
    MAX_AT_ONCE,
    Ask,
    Compute,
    End,
    RunCommand,
    Step,
    Use,
    Wait,
)

_FORMS: dict[type, Form] = {
    RunCommand: Form.FRAMED,
    Ask: Form.HEXAGON,
    Compute: Form.SLANTED,
    Wait: Form.ROUNDED,
    End: Form.PILL,
}


def draw_workflow(process: Process) -> Chart:
    return _Drawing(process).chart


class _Drawing:
    """Draws a workflow. A group is a frame with its options in a first box, as titles are one line.

    Arrows join boxes and never frames, which Mermaid lays out badly.
    """

    def __init__(self, process: Process) -> None:
        self.chart = chart = Chart()
        self._nodes = process.nodes
        self._first: dict[Node, str] = {}
        self._last: dict[Node, str] = {}
        root = process.root
        self._first[root] = chart.box("start", form=Form.PILL)
        for node in by_stage(chart, root.children, lambda node: node.step.stage):
            self._add(node)
        if any(self._inner_exits(root)):
            self._last[root] = chart.box("end", form=Form.PILL)
        for node in (root, *root.walk()):
            self._join(node)

    def _add(self, node: Node) -> None:
        step, chart = node.step, self.chart
        before, after = list(_terms_before(step)), list(_terms_after(step))
        form = Form.HEXAGON if step.approval else Form.BOX
        if not node.children:
            form = form if step.approval else _FORMS.get(type(step.action), form)
            lines = (step.name, *before, *_work(step), *after)
            self._first[node] = self._last[node] = chart.box(*lines, form=form)
            return
        with chart.frame(step.name):
            if before:
                self._first[node] = chart.box(*before, form=Form.ROUNDED)
            for child in node.children:
                self._add(child)
            if after or step.routes:
                self._last[node] = chart.box(f"end of {step.name}", *after, form=form)

    def _join(self, node: Node) -> None:
        step, chart = node.step, self.chart
        for child in node.children:
            siblings = (node.children[slot] for slot in child.needs)
            sources = [box for sibling in siblings for box in self._exits(sibling)]
            if not child.needs and node in self._first:
                sources = [self._first[node]]
            for source in sources:
                self._lead(source, child)
        if node.children and node in self._last:
            for source in self._inner_exits(node):
                chart.arrow(source, self._last[node])
        if step.until:
            self._lead(self._last[node], node, "again", dotted=True)
        for route in step.routes:
            condition = [f"when {_source(route.when)}"] if route.when else []
            cap = f"at most {times(route.max)}" if route.max else "if a person agrees"
            target = self._nodes[route.goto]
            self._lead(self._last[node], target, f"failed, {cap}", *condition, dotted=True)

    def _lead(self, source: str, target: Node, *lines: str, dotted: bool = False) -> None:
        for entry in self._entries(target):
            self.chart.arrow(source, entry, *lines, dotted=dotted)

    def _entries(self, node: Node) -> Iterator[str]:
        if node in self._first:
            yield self._first[node]
            return
        for child in node.children:
            yield from () if child.needs else self._entries(child)

    def _exits(self, node: Node) -> Iterator[str]:
        """Yield the boxes from which a step is left. An unconditional `finish` has none."""
        if node not in self._last:
            yield from self._inner_exits(node)
        elif node.step.when or not node.step.ends:
            yield self._last[node]

    def _inner_exits(self, group: Node) -> Iterator[str]:
        """Yield a group's exits. A `finish` in a used playbook is one, as it ends only that
        playbook."""
        last = (child for child in group.children if not group.needed_by[child.slot])
        yield from (exits := [box for child in last for box in self._exits(child)])
        if isinstance(group.step.action, Use):
            ends = (n for n in group.walk() if n.step.ends and n.playbook is group)
            yield from (self._last[node] for node in ends)
        elif group.step.when and not exits:
            yield self._first[group]


def _terms_before(step: Step) -> Iterator[str]:
    if step.when:
        yield f"when {_source(step.when)}"
    if step.skip_flags:
        yield f"unless {' or '.join(step.skip_flags)}"
    if not step.required:
        yield "optional"
    if step.for_each:
        yield f"for each {step.alias or 'item'} of {_source(step.for_each)}"
    if step.parallel:
        yield "in parallel" if step.parallel >= MAX_AT_ONCE else f"{step.parallel} at once"
    if isinstance(step.action, Use):
        yield f"uses {step.action.playbook}"
    if step.timeout:
        yield f"within {_span(step.timeout)}"


def _work(step: Step) -> Iterator[str]:
    match step.action:
        case RunCommand(command):
            yield command
        case Ask(options):
            yield step.prompt
            yield from [" / ".join(options)] if options else ()
        case Compute(value):
            yield f"value of {_source(value)}"
        case Wait(seconds):
            yield f"wait {_span(seconds)}"
        case End(outcome):
            yield f"finish as a {outcome}"


def _terms_after(step: Step) -> Iterator[str]:
    if verify := step.verify:
        if verify.files:
            yield f"must leave {', '.join(verify.files)}"
        if verify.command:
            yield f"must {verify.expect} {verify.command}"
    if step.approval:
        yield "approval" + (f" when {_source(step.approval_when)}" if step.approval_when else "")
    if step.until:
        yield f"until {_source(step.until)}"
        yield f"at most {times(step.max_rounds)}"
    if isinstance(step.on_failure, str):
        yield f"on failure, {step.on_failure}"


def _source(expression: Expression) -> str:
    return expression.source.strip().removeprefix("{{").removesuffix("}}").strip()


def _span(seconds: float) -> str:
    return duration(seconds * 1000).replace(".0 ", " ")
