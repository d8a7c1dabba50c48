"""Warnings about expressions that are pointless given a value's type or its allowed values."""

from collections.abc import Iterator, Mapping

from waypost.adapters.outbound.formats.mistakes.fields import (
    TYPE_WORDS,
    Known,
    Path,
    kind_of,
    known,
)
from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.readings import Reading
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Json, path_of
from waypost.domain.expressions.values import brief, same, shortened, type_of
from waypost.domain.workflow.steps import RunCommand, Use

Doubt = tuple[str, Path]
"""A message, and the path that it is about."""

_TAKEN_BY = {
    "join": ("array", "object"),
    "length": ("array", "object", "string"),
    "lines": ("string",),
}


def doubts(
    reading: Reading, schemas: Mapping[Path, Known], named: Mapping[str, Placed]
) -> Iterator[Doubt]:
    """Yield the warnings for an expression. `schemas` describes each valid path that it reads."""
    if (whole := path_of(reading.expression.tree)) and whole in schemas:
        yield from _misused(whole, schemas[whole], reading)
    yield from _misfiltered(reading.expression, schemas)
    if reading.keys[-1] in ("when", "until") and reading.keys[0] not in ("with", "env"):
        yield from _always_true(reading.expression.tree)
    if reading.keys == ("until",):
        yield from _unchanging(reading, schemas, named)
    for path, operator, value in _comparisons(reading.expression):
        if path in schemas:
            why = _mismatch(schemas[path], operator, value)
            if why := why or _stops_first(path, operator, value, reading.by, named):
                yield f"{'.'.join(path)} {why}", path


def _misused(path: Path, schema: Known, reading: Reading) -> Iterator[Doubt]:
    written, kind, key = ".".join(path), kind_of(schema), reading.keys[-1]
    if reading.keys[0] == "with" and isinstance(use := reading.by.step.action, Use):
        wanted = kind_of(known(use.inputs.get(str(key))))
        if wanted and kind not in ("", "string", wanted):  # text may hold JSON that fits
            advice = " Add `| string`." * (wanted == "string")
            takes = f"'{use.playbook}' takes {TYPE_WORDS[wanted]}"
            yield f"{written} is {TYPE_WORDS[kind]}, and {takes}.{advice}", path
    if reading.keys[0] in ("with", "env"):
        return
    if key == "for_each" and kind not in ("", "array"):
        advice = " Declare one with a schema, or use `| lines`." * (kind == "string")
        yield f"{written} is {TYPE_WORDS[kind]}, and `for_each` takes a list.{advice}", path
    is_always_set = path[0] == "steps" and path[1:] and path[2:] in ((), ("result",))
    if key in ("when", "until") and is_always_set:
        yield f"{written} holds however the step ended. Compare its `result` with 'passed'.", path


def _misfiltered(expression: tree.Expression, schemas: Mapping[Path, Known]) -> Iterator[Doubt]:
    for node in tree.walk(expression):
        if isinstance(node, tree.Filter) and (path := path_of(node.of)):
            kind = kind_of(schemas.get(path, {}))
            if kind and kind not in _TAKEN_BY.get(node.name, (kind,)):
                yield f"{'.'.join(path)} is {TYPE_WORDS[kind]}, so `{node.name}` fails on it.", path


def _always_true(node: tree.Node) -> Iterator[Doubt]:
    """Warn of `a == 'x' or 'y'`, which is always true because 'y' is not compared."""
    for operand in node.operands if isinstance(node, tree.Or) else ():
        if isinstance(operand, tree.Constant) and operand.value and operand.value is not True:
            advice = "To allow several values, write `in ['a', 'b']`."
            yield f"`or {brief(operand.value)}` makes this always hold. {advice}", ()


def _unchanging(
    until: Reading, schemas: Mapping[Path, Known], named: Mapping[str, Placed]
) -> Iterator[Doubt]:
    def is_fixed(path: Path) -> bool:
        if path not in schemas or path[0] in ("vars", "loop") or path == ("steps",):
            return False
        return path[0] != "steps" or until.by.follows(named[path[1]])

    if all(map(is_fixed, tree.paths(until.expression))):
        advice = f"Read the result or output of '{until.by.step.name}', or of a step inside it."
        yield f"No round can change this `until`. {advice}", ()


def _comparisons(expression: tree.Expression) -> Iterator[tuple[Path, str, Json]]:
    """Each path that is compared with a literal other than null."""
    for node in tree.walk(expression):
        if not isinstance(node, tree.Compare):
            continue
        operator, pairs = node.operator, [(node.left, node.right), (node.right, node.left)]
        if operator in ("in", "not in"):
            items = node.right.items if isinstance(node.right, tree.ListOf) else ()
            operator, pairs = "==" if operator == "in" else "!=", [(node.left, i) for i in items]
        for one, other in pairs:
            value = other.value if isinstance(other, tree.Constant) else None
            if value is not None and (path := path_of(one)):
                yield path, operator, value


def _mismatch(schema: Known, operator: str, value: Json) -> str:
    kind, allowed, is_equality = kind_of(schema), schema.get("enum"), operator in ("==", "!=")
    if is_equality and isinstance(allowed, list):
        if any(same(value, each) for each in allowed):
            return ""
        choices = shortened(", ".join(map(brief, allowed)), 200)
        return f"is never {brief(value)}. It is one of {choices}."
    if kind in ("", type_of(value)):
        return ""
    if kind == "string":
        advice = " Use `| float`," if type_of(value) == "number" else " Use quotes,"
        advice += " or declare its type with a schema."
    else:
        is_quoted = kind in ("number", "boolean") and isinstance(value, str)
        advice = " Take away the quotes." * is_quoted
    what = "never equals" if is_equality else "cannot be compared with"
    return f"is {TYPE_WORDS[kind]}, so it {what} {brief(value)}.{advice}"


def _stops_first(
    path: Path, operator: str, value: Json, by: Placed, named: Mapping[str, Placed]
) -> str:
    """Warn of a branch on a command's failure, if that failure would end the run first."""
    if path[2:] == ("exit_code",):
        is_failure = operator != "==" if value == 0 else operator == "=="
    else:
        is_failure = (path[2:], operator, value) == (("result",), "==", "failed")
    if path[0] != "steps" or not is_failure:
        return ""
    other = named[path[1]]
    shared = by.shared_with(other)
    if shared[-1] is by or not isinstance(other.step.action, RunCommand):
        return ""
    between = (each.step for each in other.lineage[len(shared) :])
    if any(step.on_failure not in (None, "stop") or step.until for step in between):
        return ""
    return f"shows no failure, since one stops the run. Give '{path[1]}' `on_failure: continue`."
