"""Building a playbook's steps."""

import dataclasses
from typing import Any

from msgspec.structs import replace

from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.expressions.compiler import Compiler
from waypost.adapters.outbound.formats.playbooks.guards import command, with_guards
from waypost.adapters.outbound.formats.playbooks.places import Places
from waypost.adapters.outbound.formats.playbooks.prompts import Prompts
from waypost.adapters.outbound.formats.playbooks.recognition import ACTIONS
from waypost.adapters.outbound.formats.playbooks.shapes import FrontMatter, Prerequisites
from waypost.adapters.outbound.formats.playbooks.uses import Uses, inlined
from waypost.adapters.outbound.formats.playbooks.written import Index, Written
from waypost.domain.workflow.steps import Ask, Compute, End, Group, RunCommand, Step, Use, Wait


@dataclasses.dataclass
class Builder:
    index: Index
    prompts: Prompts
    uses: Uses
    places: Places
    size: Expansion
    count: int = 0

    def step(self, each: Written, outer: Compiler) -> Step:
        """Build a step. `outer` knows the names of the enclosing loops, but not of the step's
        own."""
        shape, _, where = each
        compiler = outer
        if shape.for_each is not None:
            compiler = compiler.within("item", "loop", shape.alias)
        if shape.until is not None:
            compiler = compiler.within("loop")
        self.places.steps[shape.id] = where
        step = replace(
            self._prompted(each, compiler),
            returns=shape.returns,
            after=None if shape.needs is None else _merged([n.strip() for n in shape.needs]),
            alias=shape.alias,
            parallel=int(shape.parallel),
            timeout=shape.timeout,
            max_rounds=shape.max,
            agent=shape.agent,
            read_only=shape.read_only,
            isolate=shape.isolate,
            **{
                key: scope.expression(written, *where, key)
                for key, scope in (("when", outer), ("for_each", outer), ("until", compiler))
                if (written := getattr(shape, key)) is not None
            },
        )
        step = with_guards(step, shape, compiler, *where)
        if shape.steps:
            group = Group(tuple(self.step(inner, compiler) for inner in each.inner))
            return replace(self._counted(step), action=group)
        return self._counted(replace(step, action=self._action(each, compiler)))

    def _prompted(self, each: Written, compiler: Compiler) -> Step:
        shape, phase, where = each
        does = [key for key in ACTIONS if getattr(shape, key) is not None]
        if len(does) > 1:
            message = f"'{shape.id}' has both `{does[0]}` and `{does[1]}`. Give each its own step."
            compiler.document.error(message, *where, does[1])
        words = self.prompts.of(shape, does in ([], ["prompt_file"]), *where)
        self.places.prompts[shape.id] = words.place
        if words.place.document is not compiler.document:
            compiler = dataclasses.replace(compiler, document=words.place.document)
        front, needs = words.front or FrontMatter(), shape.prerequisites or Prerequisites()
        return Step(
            name=shape.id,
            stage=phase.phase,
            prompt=words.text,
            template=compiler.template(words.text, *words.place.where),
            required=shape.required and phase.required and front.optional is not True,
            needs=_merged(needs.required_context, front.context),
            could_use=_merged(
                needs.optional_context, [] if isinstance(front.optional, bool) else front.optional
            ),
            outputs=_merged(shape.outputs, front.outputs),
            skip_flags=_merged(
                needs.skip_conditions,
                shape.skip_conditions,
                front.skip_conditions,
                self.index.skip_flags.get(shape.id, []),
            ),
            servers=_merged(needs.mcp_servers, front.mcp_servers),
            depends_on=tuple(shape.dependencies),
            on_failure=self.index.loopback(each),
        )

    def _action(
        self, each: Written, compiler: Compiler
    ) -> RunCommand | Ask | Compute | Use | Wait | End | None:
        shape, _, where = each
        if shape.run:
            return RunCommand(command(shape.run, compiler, *where, "run"), shape.shell, shape.keep)
        if shape.ask:
            if any(map(compiler.first_template, shape.options)):
                message = "An option is fixed text. Put the expression in the question."
                compiler.document.error(message, *where, "options")
            return Ask(tuple(shape.options))
        if shape.value is not None:
            return Compute(compiler.value_or_expression(shape.value, *where, "value"))
        if shape.uses is not None:
            return self._use(shape.uses, each, compiler)
        if shape.wait is not None:
            return Wait(shape.wait)
        return End(shape.finish) if shape.finish else None

    def _use(self, written: str | dict[str, Any], each: Written, compiler: Compiler) -> Use:
        shape, phase, where = each
        given = {k: compiler.value(v, *where, "with", k) for k, v in shape.given.items()}
        used = self.uses.playbook(written, compiler.document, *where, "uses")
        if used is None:
            return Use(shape.id, (), dict.fromkeys(given, True), given)
        steps = tuple(inlined(step, f"{shape.id}.", phase.phase) for step in used.steps)
        return Use(used.name, steps, used.inputs, given)

    def _counted(self, step: Step) -> Step:
        self.count += _size(step)
        self.uses.sources.count_steps(self.count, self.prompts.playbook)
        return self.size.counted(step)


def _size(step: Step) -> int:
    return 1 + sum(map(_size, step.steps))


def _merged(*names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for some in names for name in some))
