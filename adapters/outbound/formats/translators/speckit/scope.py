"""The values that an expression has at one place in a workflow."""

from dataclasses import dataclass

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.expressions.jinja import BadExpression
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.adapters.outbound.formats.translation.splicing import Pasted
from waypost.adapters.outbound.formats.translators.speckit import shapes
from waypost.adapters.outbound.formats.translators.speckit.expressions import (
    Keys,
    Kind,
    Value,
    constant,
    parse,
    pieces,
)
from waypost.adapters.outbound.formats.translators.speckit.layout import Written
from waypost.adapters.outbound.formats.translators.speckit.results import Results
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Node, path_to

_KINDS: dict[str, Kind] = {"string": "text", "number": "number", "boolean": "boolean"}
_NOTHING = constant(None)


@dataclass
class Whole:
    """What is the same for every step."""

    draft: Draft
    inputs: dict[str, shapes.Input]
    steps: dict[str, Written]
    results: Results
    folder: str


@dataclass
class Scope:
    whole: Whole
    step: Written
    place: Place
    after_a_round: bool = False
    fan_in: Node = b.NULL

    def value(self, written: object) -> Value:
        """Compile a value. Text that consists of one expression keeps that expression's type."""
        if not isinstance(written, str):
            return constant(written)
        filled = [(text, source) for text, source in pieces(written) if text.strip()]
        if len(filled) == 1 and (source := filled[0][1]) is not None:
            return self._parsed(filled[0][0], source)
        return Value(self.text(written), "text")

    def text(self, written: str) -> tree.Template:
        parts = pieces(written)
        return b.text(
            *(t if source is None else self._parsed(t, source).node for t, source in parts)
        )

    def script(self, written: str) -> list[str | Pasted]:
        return [
            t if source is None else Pasted(t, self._parsed(t, source).printed, _variable(source))
            for t, source in pieces(written)
        ]

    def condition(self, written: object) -> Node:
        value, draft = self.value(written), self.whole.draft
        is_a_word = str(written).strip().lower() in ("true", "false", "")
        if isinstance(value.node, tree.Template) and not is_a_word:
            message = (
                "Spec Kit takes this for text, which always holds. Put `{{ }}` around all of it."
            )
            draft.once(self.place, f"text at {self.place.where}", message)
        return value.condition

    def output_of(self, name: str) -> Node:
        return self._of_a_step([name, "output"]).node

    def _parsed(self, written: str, source: str) -> Value:
        try:
            return parse(source, self._read)
        except BadExpression as error:
            shown = " ".join(written.split())[:100]
            self.place.refuse(f"`{shown}` cannot be kept. {error}", written.partition("\n")[0])

    def _read(self, keys: Keys) -> Value:
        whole, around = self.whole, self.step.around
        if keys[0] in ("steps", "fan_in") and "stderr" in keys[2:] and "data" not in keys:
            raise BadExpression(
                "Waypost keeps no stderr. Add `2>&1` to the command, and read stdout."
            )
        match keys:
            case ["inputs", str() as name, *rest] if name in whole.inputs:
                return _below(Value(path_to("inputs", name), _KINDS[whole.inputs[name].type]), rest)
            case ["inputs"]:
                return Value(path_to("inputs"))
            case ["item", *rest] if any(isinstance(each.shape, shapes.FanOut) for each in around):
                return Value(path_to("item", *rest))
            case ["context", "run_id"]:
                return Value(path_to("run", "id"), "text")
            case ["context", "workflow_dir"]:
                return constant(whole.folder)
            case ["fan_in", "results", *rest]:
                return _below(Value(self.fan_in, "list"), rest)
            case ["steps", *rest]:
                return self._of_a_step(rest)
        return self._unset(keys)

    def _of_a_step(self, keys: Keys) -> Value:
        results, step = self.whole.results, self.whole.steps.get(str(keys[0])) if keys else None
        if step is None:
            return self._unset(["steps", *keys])
        if not self._may_have_run(step):
            return _NOTHING
        record = path_to("steps", step.id) if self._has_just_run(step) else results.latest(step)
        fields = results.fields(step, record)
        match keys[1:]:
            case ["status"]:
                return results.status(step, record)
            case ["error"]:
                has_failed = b.compared(b.field(record, "result"), "==", "failed")
                return Value(tree.If(has_failed, b.field(record, "note"), b.NULL), "text")
            case ["output", str() as name, *rest] if name in fields:
                results.gathered |= {step: None} if name == "results" else {}
                return _below(fields[name], rest)
            case ["output", *rest] if not rest or isinstance(step.shape, shapes.FanIn):
                return _below(results.output(step, record), rest)
            case ["output", *_] if isinstance(
                step.shape, shapes.Command | shapes.Prompt | shapes.Shell
            ):
                return self._unset(["steps", *keys])
        kept = ", ".join(["status", "error", *(f"output.{name}" for name in fields)])
        raise BadExpression(f"Of '{step.id}', waypost keeps only {kept}.")

    def _may_have_run(self, other: Written) -> bool:
        mine = [self.step] * self.after_a_round + self.step.around
        for each in other.around:
            if isinstance(each.shape, shapes.FanOut):
                return each in mine and (
                    other.number < self.step.number or self._shares_a_loop(other, each)
                )
        return other.number < self.step.number or self._shares_a_loop(other, None)

    def _shares_a_loop(self, other: Written, within: Written | None) -> bool:
        mine = [self.step] * self.after_a_round + self.step.around
        theirs = other.around[: other.around.index(within)] if within else other.around
        return any(each.repeats and each in mine for each in theirs)

    def _has_just_run(self, other: Written) -> bool:
        """Whether the other step comes earlier in a list that encloses this expression."""
        if self.after_a_round and other.parent is self.step:
            return True
        return any(
            (each.parent, each.branch) == (other.parent, other.branch)
            and other.number < each.number
            for each in (self.step, *self.step.around)
        )

    def _unset(self, keys: Keys) -> Value:
        name = ".".join(map(str, keys))[:200]
        self.whole.draft.once(self.place, name, f"Nothing sets `{name}`, so it is null.", name)
        return _NOTHING


def _below(value: Value, keys: Keys) -> Value:
    return Value(b.field(value.node, *keys)) if keys else value


def _variable(source: str) -> str:
    """Name an expression's variable: `steps.plan.output.stdout` becomes STEP_PLAN_STDOUT."""
    name, *keys = source.split()[0].partition("|")[0].replace(".output.", ".").split(".")
    return "_".join(
        [{"inputs": "INPUT", "steps": "STEP", "item": "ITEM"}.get(name, "VALUE"), *keys]
    )
