"""Building Spec Kit's record of a step from waypost's."""

from dataclasses import dataclass, field
from itertools import takewhile

from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.translation.draft import unique
from waypost.adapters.outbound.formats.translators.speckit import shapes
from waypost.adapters.outbound.formats.translators.speckit.expressions import Value
from waypost.adapters.outbound.formats.translators.speckit.layout import Written
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Json, Node, path_to


@dataclass
class Results:
    """Builds reads of steps' results, and notes the helper steps that those reads need."""

    taken: set[str]
    keepers: dict[Written, dict[Written, str]] = field(default_factory=dict)
    """For each step, the helper that saves its result in each enclosing loop.

    Skipping a branch clears its steps' results, whereas Spec Kit keeps those of an earlier round.
    """
    gathered: dict[Written, None] = field(default_factory=dict)
    """The fan-outs whose results are read."""

    def latest(self, step: Written) -> Node:
        """The step's record from the last round in which it ran."""
        around = list(
            takewhile(lambda each: not isinstance(each.shape, shapes.FanOut), step.around)
        )
        first = next((n for n, each in enumerate(around) if each.shape.type != "do-while"), None)
        loops = [] if first is None else [each for each in around[first + 1 :] if each.repeats]
        if not loops:
            return path_to("steps", step.id)
        if step not in self.keepers:
            self.keepers[step] = {loop: unique(f"{step.id}-kept", self.taken) for loop in loops}
        kept = b.any_of(*map(b.output, self.keepers[step].values()))
        has_run = b.compared(b.result(step.id), "in", ["passed", "failed"])
        return tree.If(has_run, path_to("steps", step.id), kept)

    def status(self, step: Written, record: Node) -> Value:
        skipped = {"skipped": "completed"} if step.shape.type in ("if", "while") else {}
        return Value(_by_result(record, passed="completed", failed="failed", **skipped), "text")

    def output(self, step: Written, record: Node) -> Value:
        if isinstance(step.shape, shapes.FanIn):
            return Value(b.field(record, "output"))
        self.gathered |= {step: None} if isinstance(step.shape, shapes.FanOut) else {}
        fields = self.fields(step, record).items()
        whole = tree.MapOf(tuple((Constant(name), value.node) for name, value in fields))
        has_run = b.compared(b.field(record, "result"), "in", ["passed", "failed"])
        return Value(tree.If(has_run, whole, b.NULL) if step.parent else whole)

    def fields(self, step: Written, record: Node) -> dict[str, Value]:
        output = b.field(record, "output")
        match shape := step.shape:
            case shapes.Shell():
                code = Value(b.field(record, "exit_code"), "number")
                if not shape.output_format:
                    return {"exit_code": code, "stdout": Value(output, "text")}
                has_passed = b.compared(b.field(record, "result"), "==", "passed")
                data = Value(tree.If(has_passed, b.filtered(output, "from_json"), b.NULL))
                stdout = Value(b.filtered(output, "string"), "text")
                return {"exit_code": code, "stdout": stdout, "data": data}
            case shapes.Command() | shapes.Prompt():
                code = Value(_by_result(record, passed=0, failed=1), "number")
                is_captured = (shape.model_extra or {}).get("capture") is True
                return {"exit_code": code} | (
                    {"stdout": Value(output, "text")} if is_captured else {}
                )
            case shapes.Gate():
                return {"choice": Value(output, "text")}
            case shapes.FanOut():
                count = Value(b.filtered(output, "length"), "number")
                return {"results": Value(output, "list"), "item_count": count}
        if shape.type in ("if", "while"):
            return {
                "condition_result": Value(_by_result(record, passed=True, skipped=False), "boolean")
            }
        return {}


def _by_result(record: Node, **values: Json) -> Node:
    return tree.Field(Constant(values), b.field(record, "result"))
