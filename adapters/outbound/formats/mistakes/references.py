"""Mistakes in what expressions read."""

from collections.abc import Iterator
from functools import cache

from waypost.adapters.outbound.formats.document import Severity
from waypost.adapters.outbound.formats.mistakes.conditions import doubts
from waypost.adapters.outbound.formats.mistakes.fields import (
    Known,
    Path,
    descend,
    known,
    may_set,
    output_of,
)
from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake
from waypost.adapters.outbound.formats.mistakes.readings import Moment, Reading, readings
from waypost.adapters.outbound.formats.mistakes.schemas import misfit_of
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.evaluate import ExpressionError, evaluate
from waypost.domain.expressions.tree import FIELDS, NAMES, STEP_FIELDS, path_of, paths
from waypost.domain.expressions.values import shortened
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Compute, RunCommand

_OF_A_STEP: dict[str | None, Known] = {
    "result": {"type": "string", "enum": ["passed", "failed", "skipped"]},
    "note": {"type": "string"},
    "exit_code": {"type": "integer"},
}


class Fault(Exception):
    def __init__(self, message: str, severity: Severity = "error") -> None:
        super().__init__(message)
        self.severity: Severity = severity


class References:
    def __init__(self, process: Process, named: dict[str, Placed], is_ordered: bool) -> None:
        self._inputs = process.inputs
        self._named = named
        self._is_ordered = is_ordered
        self._is_variable = cache(self._may_be_set)

    def mistakes_of(self, each: Placed) -> Iterator[Mistake]:
        for reading in readings(each):
            for fault, word in self._faults(reading):
                yield Mistake(fault.severity, str(fault), each.step.name, reading.keys, word)

    def _faults(self, reading: Reading) -> Iterator[tuple[Fault, str]]:
        schemas: dict[Path, Known] = {}
        for path in (read := dict.fromkeys(paths(reading.expression))):
            try:
                schemas[path] = self._read(path, reading)
            except Fault as fault:
                yield fault, ".".join(path)
        for message, path in doubts(reading, schemas, self._named):
            yield Fault(message, "warning"), ".".join(path)
        if not read and (why := _fault_of_literal(reading)):
            yield Fault(f"`{shortened(reading.expression.source)}` {why}."), ""

    def _read(self, path: Path, reading: Reading) -> Known:
        name, key = path[0], path[1] if path[1:] else None
        if name == "loop" and not any(e.step.for_each or e.step.until for e in reading.inside):
            raise Fault("`loop` is a name only inside a `for_each` or an `until`.")
        if name not in NAMES or name == "item":
            return _within(self._item(name, reading), path, 1)
        if key is None:
            return {}
        if name == "steps":
            return self._step(path, reading)
        if name == "vars":
            if not self._is_variable(key):
                message = f"No input or `returns` declares '{key}', so vars.{key} may stay null."
                raise Fault(message + suggestion(key, self._inputs), "warning")
            return {}
        if name == "inputs":
            if key not in self._inputs:
                advice = suggestion(key, self._inputs) or " Declare it under `inputs`."
                raise Fault(f"There is no input '{key}'.{advice}")
            return _within(known(self._inputs[key]), path, 2)
        return _within({"properties": dict.fromkeys(FIELDS[name])}, path, 1)

    def _item(self, name: str, reading: Reading) -> Known:
        if (loop := reading.loop_of(name)) is None:
            raise Fault(self._unknown(name, reading))
        assert loop.step.for_each
        source = Reading(loop, loop.step.for_each, Moment.BEFORE, ())
        path = path_of(source.expression.tree)
        try:
            return known(self._read(path, source).get("items")) if path else {}
        except Fault:
            return {}  # reported at the `for_each`

    def _unknown(self, name: str, reading: Reading) -> str:
        if reading.by.step.for_each and name in ("item", reading.by.step.alias):
            return (
                f"`{reading.keys[0]}` is judged once, before there is an item. "
                "To judge each item, put `when` on a step inside the loop."
            )
        if name == "item":
            return "`item` is a name only inside a `for_each`."
        if name in self._inputs or name in self._named:
            meant = f"inputs.{name}" if name in self._inputs else f"steps.{name}.output"
            return f"Unknown name '{name}'. Did you mean '{meant}'?"
        names = [*NAMES, *filter(None, (each.step.alias for each in reading.inside))]
        advice = f" Put text in quotes. The names are {', '.join(names)}."
        return f"Unknown name '{name}'.{suggestion(name, names) or advice}"

    def _step(self, path: Path, reading: Reading) -> Known:
        name, field = path[1], path[2] if path[2:] else None
        if (other := self._named.get(name)) is None:
            raise Fault(f"There is no step '{name}'.{suggestion(name, self._named)}")
        if self._is_ordered and (why := reading.cannot_see(other)):
            is_beside = reading.by.is_beside(other)
            message = f"The step '{name}' {'may not' if is_beside else 'cannot'} have ended yet."
            is_a_poll = is_beside and field == "result"
            raise Fault(f"{message} {why}", "warning" if is_a_poll else "error")
        step = other.step
        if f"{name}.{field}" in self._named and field not in STEP_FIELDS:
            raise Fault(f"Write steps['{name}.{field}'] for a step whose id holds a dot.")
        _within({"properties": dict.fromkeys(STEP_FIELDS)}, path[:3], 2)
        if field == "exit_code" and not isinstance(step.action, RunCommand):
            raise Fault(f"Only a `run` step has an exit_code. Read steps.{name}.result.", "warning")
        loops = (each for each in other.lineage[:-1] if each.step.for_each)
        if loop := next((each.step for each in loops if each not in reading.inside), None):
            message = f"Outside '{loop.name}', steps.{name} is only that of its last item."
            raise Fault(f"{message} steps.{loop.name}.output lists every item's.", "warning")
        if field != "output":
            return _within(_OF_A_STEP.get(field, {}), path, 3)
        if path[3:] and not step.action and step.returns is None and not step.for_each:
            message = f"'{name}' has no `returns`, so its output is text, which has no field"
            raise Fault(f"{message} '{path[3]}'. Give it a `returns`.", "warning")
        return _within(output_of(step, other in reading.inside), path, 3)

    def _may_be_set(self, name: str) -> bool:
        steps = (each.step for each in self._named.values())
        return name in self._inputs or any(
            isinstance(step.action, Compute) or may_set(step, name) for step in steps
        )


def _within(schema: Known, path: Path, start: int) -> Known:
    found, fault = descend(schema, path, start)
    if fault:
        raise Fault(fault)
    return found


def _fault_of_literal(reading: Reading) -> str:
    try:
        value = evaluate(reading.expression, {})
    except ExpressionError as cause:
        return f"cannot be evaluated: {cause}"
    if reading.keys == ("value",) and (why := misfit_of(value, reading.by.step.returns)):
        return f"does not fit `returns`: {why}"
    return "is no list" if reading.keys == ("for_each",) and not isinstance(value, list) else ""
