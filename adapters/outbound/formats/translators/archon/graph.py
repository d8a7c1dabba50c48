"""One list of nodes: their dependencies, and how to read each once it has become steps."""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Draft, Marked
from waypost.adapters.outbound.formats.translators.archon import shapes
from waypost.adapters.outbound.formats.translators.archon.recognition import KINDS
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node, path_to

_GOES_WITH = {
    "timeout": ("bash", "script"),
    "deps": ("script",),
    "given": ("command", "script", "include", "workflow"),
    "input": ("workflow",),
    "isolation": ("workflow",),
    "output_format": ("prompt", "command", "bash", "script", "loop"),
    "retry": ("prompt", "command", "bash", "script"),
}


class Output(NamedTuple):
    step: str
    form: Literal["text", "data", "decision", "nothing"] = "text"

    @property
    def whole(self) -> Node:
        if self.form == "decision":
            fields = {"decision": b.output(self.step), "text": path_to("steps", self.step, "note")}
            both = tree.MapOf(tuple((Constant(name), value) for name, value in fields.items()))
            return tree.If(b.ended(self.step, "passed"), both, b.NULL)
        return Constant("") if self.form == "nothing" else b.output(self.step)

    def field(self, name: str) -> Node:
        if self.form == "decision" and name in ("decision", "text"):
            return path_to("steps", self.step, "output" if name == "decision" else "note")
        return b.field(
            self.whole if self.form != "text" else b.filtered(self.whole, "from_json"), name
        )


@dataclass
class Made:
    """The steps that a node was translated into."""

    steps: list[Marked]
    """The node's dependents wait for the last of these."""
    output: Output
    ends: list[str] = field(default_factory=list)
    """The steps whose results the node's dependents see as its result. By default, the first."""
    inner: list[str] = field(default_factory=list)
    """Further steps whose failure fails the run."""

    def __post_init__(self) -> None:
        self.ends = self.ends or [self.steps[0]["id"]]


class Written(NamedTuple):
    node: shapes.Node
    kind: str
    place: Place
    bit: int


class Graph:
    def __init__(self, draft: Draft, nodes: list[Any], place: Place) -> None:
        self.nodes: dict[str, Written] = {}
        self.made: dict[str, Made] = {}
        for n, data in enumerate(nodes):
            written = _read(draft, data, place.at(n), 1 << n)
            if self.nodes.setdefault(written.node.id, written) is not written:
                place.at(n, "id").refuse(f"The node id '{written.node.id}' appears twice.")
        self.order = self._ordered()
        self.upstream: dict[str, int] = {}
        self.unfailed: dict[str, int] = {}
        """For each node, a bit for each other that cannot have failed if this one runs."""
        for node, *_ in self.order:
            upstream = unfailed = 0
            for name in node.depends_on:
                bit, rule = self.nodes[name].bit, node.trigger_rule
                upstream |= bit | self.upstream[name]
                unfailed |= self.unfailed[name] if rule == "all_success" else 0
                unfailed |= bit if rule in ("all_success", "none_failed_min_one_success") else 0
            self.upstream[node.id], self.unfailed[node.id] = upstream, unfailed

    @property
    def sinks(self) -> list[Made]:
        needed = {name for each in self.nodes.values() for name in each.node.depends_on}
        return [self.made[name] for name in self.nodes if name not in needed]

    @property
    def steps(self) -> list[Marked]:
        return [step for name in self.nodes for step in self.made[name].steps]

    @property
    def results(self) -> list[str]:
        """Every step whose result is a node's."""
        made = (self.made[name] for name in self.nodes)
        return [name for each in made for name in (each.inner or each.ends)]

    def trigger(self, node: shapes.Node) -> Node:
        ends = [end for name in node.depends_on for end in self.made[name].ends]
        if not ends or node.trigger_rule == "all_done":
            return b.TRUE
        if node.trigger_rule == "all_success":
            return b.all_of(*(b.ended(end, "passed") for end in ends))
        has_passed, has_failed = (b.among(how, map(b.result, ends)) for how in ("passed", "failed"))
        return b.all_of(
            has_passed, None if node.trigger_rule == "one_success" else b.negated(has_failed)
        )

    def _ordered(self) -> list[Written]:
        for node, _, place, _ in self.nodes.values():
            for name in node.depends_on:
                if name not in self.nodes:
                    message = f"'{node.id}' depends on '{name}', which is no node of its list."
                    place.at("depends_on").refuse(message + suggestion(name, self.nodes), name)
        needs = {name: each.node.depends_on for name, each in self.nodes.items()}
        try:
            return [self.nodes[name] for name in TopologicalSorter(needs).static_order()]
        except CycleError as found:
            ring = found.args[1][::-1]
            message = f"`depends_on` makes a cycle: {' depends on '.join(ring)[:300]}."
            self.nodes[ring[0]].place.at("depends_on").refuse(message)


def _read(draft: Draft, data: Any, place: Place, bit: int) -> Written:
    node = place.parse(shapes.Node, data)
    kinds = [kind for kind in KINDS if getattr(node, kind) is not None]
    if len(kinds) != 1:
        has = " and ".join(f"`{key}`" for key in kinds or node.model_extra or ()) or "none"
        place.refuse(
            f"A node needs exactly one of {', '.join(KINDS)}. '{node.id}' has {has[:200]}."
        )
    if node.fan_out and not node.workflow:
        place.at("fan_out").refuse("Waypost takes `fan_out` only on a `workflow` node.")
    draft.pass_over(node, place, shapes.NOT_APPLIED, idle=("description",))
    for name, partners in _GOES_WITH.items():
        if name in node.model_fields_set and kinds[0] not in partners:
            key = shapes.Node.model_fields[name].alias or name
            draft.once(place.at(key), key, f"'{key}' is not applied on a `{kinds[0]}` node.")
    return Written(node, kinds[0], place, bit)
