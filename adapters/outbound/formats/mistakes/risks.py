"""Warnings about workflows that run, but may not protect what their author expects."""

from collections.abc import Iterator

from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, warning
from waypost.adapters.outbound.formats.mistakes.readings import Reading, readings
from waypost.domain.expressions.tree import paths
from waypost.domain.workflow.steps import Ask, Compute, End, RunCommand, Step, Use


def conditional_guards(own: list[Placed], named: dict[str, Placed]) -> Iterator[Mistake]:
    influence = Influence(own, named)
    for reading in (reading for each in own for reading in readings(each)):
        step = reading.by.step
        if reading.keys == ("when",):
            inside = [step, *(each.step for each in reading.by.walk())]
            guard = next(filter(_is_gate, inside), None) or next(filter(_is_check, inside), None)
        else:
            guard = step if reading.keys == ("approval", "when") else None
        if guard and (source := influence.on(reading)):
            what = f"The {'gate' if _is_gate(guard) else 'check'} of '{guard.name}'"
            yield warning(
                f"{what} depends on {source}, which the agent controls, so the agent can avoid it. "
                "If that is not meant, decide by an input, a `run` step or a person's answer.",
                step.name,
                *reading.keys,
            )._replace(of_any_format=_is_a_choice(source, step))


def _is_a_choice(source: str, step: Step) -> bool:
    """Whether a value is an agent's choice.

    Translated playbooks also test for a pass or for the last round, which gain an agent nothing.
    """
    is_own_round = step.until and source.startswith(f"steps.{step.name}.")
    return not source.endswith(".result") and not is_own_round


def unheeded_refusals(own: list[Placed]) -> Iterator[Mistake]:
    """Warn of a `reject` option that no step reads. Every option passes, so it stops nothing."""
    read = {
        path[1]
        for each in own
        for reading in readings(each)
        for path in paths(reading.expression)
        if path[0] == "steps" and path[1:]
    }
    for each in own:
        step = each.step
        can_refuse = isinstance(step.action, Ask) and "reject" in map(
            str.lower, step.action.options
        )
        if can_refuse and read.isdisjoint(around.step.name for around in each.lineage):
            yield warning(
                f"The run goes on after `reject`, since any option passes '{step.name}' and no "
                "step reads its answer. Without `options`, a rejection fails the step.",
                step.name,
                "options",
            )


class Influence:
    """Which values come from an agent, directly or by way of other steps."""

    def __init__(self, own: list[Placed], named: dict[str, Placed]) -> None:
        self._named = named
        self._sources: dict[tuple[Placed, tuple[object, ...]], str] = {}
        for each in own:  # in the written order, so that long chains do not recurse deeply
            if isinstance(each.step.action, Compute):
                self._reaches(each, "value")

    def on(self, reading: Reading) -> str:
        """Return the first value from an agent that an expression reads, or an empty string."""
        key = (reading.by, reading.keys)
        if key not in self._sources:
            self._sources[key] = ""
            found = (path for path in paths(reading.expression) if self._is_agents(path, reading))
            self._sources[key] = ".".join(min(found, key=lambda p: p[-1] == "result", default=()))
        return self._sources[key]

    def _is_agents(self, path: tuple[str, ...], reading: Reading) -> bool:
        if path[0] == "vars":
            return any(
                not e.step.action and e.step.returns is not None for e in self._named.values()
            )
        if path[0] != "steps":
            loop = reading.loop_of(path[0])
            return loop is not None and self._reaches(loop, "for_each")
        if (other := self._named.get(path[1]) if path[1:] else None) is None:
            return False
        while other.children and path[2:3] != ("result",):
            other = other.children[-1]
        if isinstance(other.step.action, Compute):
            return self._reaches(other, "value")
        is_judged = path[2:3] == ("result",)
        steps = (each.step for each in (other, *other.walk()))
        return any(not s.action and not (is_judged and (s.verify or s.approval)) for s in steps)

    def _reaches(self, each: Placed, key: str) -> bool:
        return any(self.on(reading) for reading in readings(each) if reading.keys == (key,))


def early_ends(root: Placed, own: list[Placed]) -> Iterator[Mistake]:
    gates = [each for each in root.walk() if _is_gate(each.step)]
    for each in own:
        if each.step.action == End("success"):
            ahead = (gate for gate in gates if gate is not each and not each.follows(gate))
            if gate := next(ahead, None):
                yield warning(
                    f"The gate of '{gate.step.name}' lies ahead of this `finish: success`, which "
                    "is refused while that gate applies. Give the gate a `when`, or move it up.",
                    each.step.name,
                    "finish",
                )


def jumps(own: list[Placed], named: dict[str, Placed]) -> Iterator[Mistake]:
    gates = [each for each in named.values() if _is_gate(each.step) and _is_certain(each)]
    for each in own:
        for n, route in enumerate(each.step.routes):
            target = named.get(route.goto)
            if target is None or target.step.action == End("failure") or not target.follows(each):
                continue
            if gate := next((g for g in gates if g.follows(each) and target.follows(g)), None):
                yield warning(
                    f"This route does not skip '{gate.step.name}', since no failure leads past a "
                    "gate. Give the gate a `when` if it should not be asked then.",
                    *(each.step.name, "on_failure", n, "goto"),
                )


def parallel_writers(root: Placed, own: list[Placed]) -> Iterator[Mistake]:
    advice = "in one folder. Add `read_only: true` or `isolate: true`."
    for group in (root, *own):
        step = group.step
        if step.isolate or any(each.step.read_only for each in group.lineage):
            continue
        if step.for_each and step.parallel > 1 and _writes(group):
            message = f"The items of '{step.name}' may write at the same time {advice}"
            yield warning(message, step.name, "parallel")
        elif isinstance(step.action, Use):
            continue  # its steps were checked with their own playbook
        elif (step.for_each or step.parallel != 1) and (pair := _overlapping(group)):
            message = f"'{pair[0].name}' and '{pair[1].name}' may write at the same time {advice}"
            is_freed = step.parallel and not step.for_each
            yield warning(
                message, *((step.name, "parallel") if is_freed else (pair[1].name, "needs"))
            )


def _overlapping(group: Placed) -> tuple[Step, Step] | None:
    if not group.step.parallel and all(step.after is None for step in group.step.steps):
        return None
    writers = 0
    for child in (group.children[slot] for slot in group.order):
        if _writes(child):
            if beside := writers & ~group.upstream[child.slot]:
                first, second = sorted([beside.bit_length() - 1, child.slot])
                return group.children[first].step, group.children[second].step
            writers |= 1 << child.slot
    return None


def _writes(each: Placed) -> bool:
    """Whether an agent may change the shared folder during this step."""
    if each.step.read_only or each.step.isolate:
        return False
    return not each.step.action or any(map(_writes, each.children))


def _is_gate(step: Step) -> bool:
    return step.approval or isinstance(step.action, Ask)


def _is_certain(gate: Placed) -> bool:
    return not gate.step.approval_when and not any(each.step.when for each in gate.lineage)


def _is_check(step: Step) -> bool:
    return bool(step.verify) or (isinstance(step.action, RunCommand) and step.action.keep)
