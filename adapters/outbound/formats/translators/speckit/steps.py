"""Each type of Spec Kit step as a playbook's steps."""

from dataclasses import dataclass, field
from typing import Any

from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.playbooks.durations import as_duration
from waypost.adapters.outbound.formats.translation.draft import Marked, unique
from waypost.adapters.outbound.formats.translation.splicing import spliced
from waypost.adapters.outbound.formats.translators.speckit import shapes
from waypost.adapters.outbound.formats.translators.speckit.commands import prompt_of
from waypost.adapters.outbound.formats.translators.speckit.layout import Written
from waypost.adapters.outbound.formats.translators.speckit.scope import Scope, Whole
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node, path_to

MAX_REJECTIONS = 100
_ANY_JSON = {"description": "Any JSON. Text must be in quotes.", "pattern": '^".*"$'}


@dataclass
class Steps:
    whole: Whole
    _bodies: dict[Written, list[Marked]] = field(default_factory=dict)

    def of_workflow(self, top: list[Written]) -> list[Marked]:
        steps, results = self._all(top), self.whole.results
        done: list[Written] = []
        while outer := next((each for each in results.gathered if each not in done), None):
            done.append(outer)
            [inner] = outer.branches[("step",)]
            value = results.output(inner, path_to("steps", inner.id)).node
            self._bodies[outer].append(self._added(inner, "result", value=value))
        for step, keepers in results.keepers.items():
            for loop, name in keepers.items():
                keeper = self.whole.draft.step(step.place, name, value=results.latest(step))
                self._bodies[loop].append(keeper)
        return steps

    def _all(self, steps: list[Written]) -> list[Marked]:
        return [made for each in steps for made in self._one(each)]

    def _one(self, step: Written) -> list[Marked]:
        match shape := step.shape:
            case shapes.Gate():
                return self._gate(step, shape)
            case shapes.If():
                return self._if(step, shape)
            case shapes.Switch():
                keys = self._switch(step, shape)
            case shapes.Loop():
                keys = self._loop(step, shape)
            case shapes.FanOut():
                keys = self._fan_out(step, shape)
            case shapes.FanIn():
                keys = {"value": self._fan_in(step, shape)}
            case shapes.Shell():
                keys = self._shell(step, shape)
            case shapes.Command():
                written = shape.input.args
                arguments = self._scope(step, "input", "args").value(written).node
                place = step.place.at("command")
                keys = {"prompt": prompt_of(shape.command, arguments, self.whole.draft, place)}
            case shapes.Prompt():
                keys = {"prompt": self._scope(step, "prompt").text(shape.prompt)}
        if "run" in keys or "prompt" in keys:
            default = "stop" if "prompt" in keys else None
            keys["on_failure"] = "continue" if shape.continue_on_error else default
        return [self._made(step, **keys)]

    def _shell(self, step: Written, shape: shapes.Shell) -> dict[str, Any]:
        script, env = spliced(self._scope(step, "run").script(shape.run), step.place.at("run"))
        if "SPECKIT_WORKFLOW_DIR" in script:
            env["SPECKIT_WORKFLOW_DIR"] = Constant(self.whole.folder)
        returns = _ANY_JSON if shape.output_format else None
        return {
            "run": script,
            "env": env,
            "timeout": as_duration(shape.timeout),
            "returns": returns,
        }

    def _gate(self, step: Written, shape: shapes.Gate) -> list[Marked]:
        question = self._scope(step, "message").text(shape.message)
        if shape.show_file:
            file = self._scope(step, "show_file").text(shape.show_file)
            question = b.paragraphs(question, b.text("See the file ", file))
        gate = self._made(step, ask=question, options=list(dict.fromkeys(shape.options)))
        refusals = [option for option in shape.options if option.lower() in ("reject", "abort")]
        is_refused = b.one_of(b.output(step.id), refusals)
        if refusals and shape.on_reject == "retry":
            self.whole.draft.change(gate, until=b.negated(is_refused), max=MAX_REJECTIONS)
        if refusals and shape.on_reject == "abort":
            reason = b.text(f"A person rejected '{step.id}'. ", path_to("steps", step.id, "note"))
            return [
                gate,
                self._added(step, "rejected", when=is_refused, finish="failure", reason=reason),
            ]
        return [gate]

    def _if(self, step: Written, shape: shapes.If) -> list[Marked]:
        when = self._scope(step, "condition").condition(shape.condition)
        made = [self._made(step, when=when, **self._group(step, "then"))]
        if shape.otherwise:
            was_false = b.ended(step.id, "skipped")
            made.append(self._added(step, "else", when=was_false, **self._group(step, "else")))
        return made

    def _switch(self, step: Written, shape: shapes.Switch) -> dict[str, Any]:
        value = b.filtered(self._scope(step, "expression").value(shape.expression).printed, "trim")
        cases: list[Marked] = []
        if any(each.repeats for each in step.around):  # a case could change what the next one reads
            cases.append(self._added(step, "value", value=value))
            value = b.output(cases[0]["id"])
        keys = [str(branch[1]) for branch in step.branches if branch[1:]]
        for key in keys:
            name = "".join(c for c in key if c.isalnum() or c in "-_") or "case"
            when = b.compared(value, "==", key)
            cases.append(self._added(step, name, when=when, **self._group(step, "cases", key)))
        if shape.default or not cases:
            when = b.negated(b.one_of(value, keys))
            cases.append(self._added(step, "default", when=when, **self._group(step, "default")))
        return {"steps": cases}

    def _loop(self, step: Written, shape: shapes.Loop) -> dict[str, Any]:
        place, cap = step.place.at("condition"), shape.max_iterations
        first = Scope(self.whole, step, place).condition(shape.condition)
        again = Scope(self.whole, step, place, after_a_round=True).condition(shape.condition)
        until = b.any_of(b.negated(again), b.compared(b.ROUND, ">=", cap))
        keys = {"when": first if shape.type == "while" else None, "until": until, "max": cap}
        return keys | self._group(step, "steps")

    def _fan_out(self, step: Written, shape: shapes.FanOut) -> dict[str, Any]:
        items, at_once = self._scope(step, "items").value(shape.items).node, shape.max_concurrency
        return self._group(step, "step") | {
            "when": b.is_list(items) if shape.continue_on_error else None,
            "for_each": items,
            "parallel": at_once if at_once > 1 else None,
        }

    def _fan_in(self, step: Written, shape: shapes.FanIn) -> Node:
        outputs = map(self._scope(step, "wait_for").output_of, shape.wait_for)
        results = tree.ListOf(tuple(outputs))
        fields: dict[str, Node] = {"results": results}
        for key, written in shape.output.items():
            scope = Scope(self.whole, step, step.place.at("output", key), fan_in=results)
            fields[key] = scope.value(written).node
        return tree.MapOf(tuple((Constant(key), value) for key, value in fields.items()))

    def _group(self, step: Written, *branch: str) -> dict[str, Any]:
        steps = self._bodies[step] = self._all(step.branches[branch])
        return {"steps": steps} if steps else {"value": b.NULL}

    def _scope(self, step: Written, *keys: str) -> Scope:
        return Scope(self.whole, step, step.place.at(*keys))

    def _made(self, step: Written, **keys: Any) -> Marked:
        return self.whole.draft.step(step.place, step.id, **keys)

    def _added(self, step: Written, suffix: str, **keys: Any) -> Marked:
        name = unique(f"{step.id}-{suffix}", self.whole.results.taken)
        return self.whole.draft.step(step.place, name, **keys)
