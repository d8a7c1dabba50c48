"""Mistakes in the JSON Schemas of inputs and outputs, and in the inputs of a used playbook."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from waypost.adapters.outbound.formats.mistakes.layout import Placed
from waypost.adapters.outbound.formats.mistakes.mistake import Mistake, error, warning
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.expressions.evaluate import evaluate
from waypost.domain.expressions.schemas import Misfit, bind, fit
from waypost.domain.expressions.tree import Json, Schema, paths
from waypost.domain.expressions.values import (
    Allowance,
    ExpressionError,
    as_json,
    brief,
    from_json,
    same,
    shortened,
    type_of,
)
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Step, Use

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
KEYWORDS = frozenset(
    """$schema $id $ref $anchor $dynamicRef $dynamicAnchor $defs $comment definitions title
    description default examples deprecated readOnly writeOnly type enum const format allOf anyOf
    oneOf not if then else multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength
    maxLength pattern contentEncoding contentMediaType contentSchema items prefixItems contains
    additionalItems unevaluatedItems minItems maxItems minContains maxContains uniqueItems required
    properties patternProperties additionalProperties unevaluatedProperties propertyNames
    minProperties maxProperties dependencies dependentRequired dependentSchemas""".split()  # noqa: SIM905
)
_OTHERS_TYPES = {"text": "string", "list": "array", "map": "object", "dict": "object"}


def schemas_in(process: Process, own: list[Placed]) -> Iterator[Mistake]:
    for name, schema in process.inputs.items():
        found = _checked(schema)
        if not any(mistake.severity == "error" for mistake in found):
            found += _default(schema)
        for mistake in found:
            message = f"inputs.{name}: {mistake.message}"
            yield mistake._replace(message=message, keys=("inputs", name, *mistake.keys))
    for step in (each.step for each in own if each.step.returns is not None):
        for mistake in _checked(step.returns):
            message, keys = f"returns: {mistake.message}", ("returns", *mistake.keys)
            yield Mistake(mistake.severity, message, step.name, keys, mistake.word)


def given_inputs(step: Step) -> Iterator[Mistake]:
    if not isinstance(use := step.action, Use):
        return
    for name, schema in use.inputs.items():
        if name not in use.given and not (isinstance(schema, dict) and "default" in schema):
            message = f"'{use.playbook}' needs the input '{name}'. Add it under `with`."
            yield error(message, step.name, "uses")
    for name, given in use.given.items():
        where = (step.name, "with", name)
        if name not in use.inputs:
            known = shortened(", ".join(use.inputs), 200) or "none"
            advice = suggestion(name, use.inputs) or f" Its inputs: {known}."
            yield error(f"'{use.playbook}' has no input '{name}'.{advice}", *where)
        elif not any(paths(given)):
            try:
                bind({name: use.inputs[name]}, {name: evaluate(given, {})})
            except Misfit as misfit:
                yield error(f"This does not fit '{use.playbook}': {misfit}.", *where)
            except ExpressionError:
                continue  # reported with the step's other expressions


def misfit_of(value: Json, schema: Schema | None) -> str:
    """Return why a value does not fit a schema. Empty if it fits, or if the schema is invalid."""
    if schema is None or any(mistake.severity == "error" for mistake in _checked(schema)):
        return ""
    try:
        fit(value, schema)
    except Misfit as misfit:
        return str(misfit).removeprefix("$: ")
    return ""


def _default(schema: Schema) -> tuple[Mistake, ...]:
    """Check a default against its schema. Null always passes, since it makes the input optional."""
    if not isinstance(schema, dict) or (default := schema.get("default")) is None:
        return ()
    try:
        if same(fit(default, schema), default):
            return ()
        why = f"{brief(default)} is text. Take away its quotes"
    except Misfit as misfit:
        why = str(misfit).removeprefix("$: ")
    return (error(f"The default does not fit: {why}.", "", "default"),)


def _checked(schema: object) -> tuple[Mistake, ...]:
    if not isinstance(schema, dict | bool):
        kind = schema if schema in TYPES else "string"
        return (error(f"Expected a JSON Schema, such as {{type: {kind}}}.", ""),)
    try:
        return _mistakes(as_json(Allowance().plain(schema)))
    except ExpressionError as fault:
        return (error(f"{fault}.", ""),)


@lru_cache(maxsize=256)
def _mistakes(text: str) -> tuple[Mistake, ...]:
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry, Resource
    from referencing.jsonschema import DRAFT202012

    schema = from_json(text)
    if isinstance(schema, bool):
        return ()
    try:
        is_named = isinstance(schema.get("$schema"), str)
        validator_for(schema if is_named else {}, Draft202012Validator).check_schema(schema)
        resource = Resource.from_contents(schema, DRAFT202012)
        return tuple(_parts(resource, Registry().resolver_with_root(resource)))
    except SchemaError as fault:
        return (error(_words(fault), "", *fault.absolute_path),)
    except (RecursionError, ValueError, OverflowError) as fault:
        return (error(f"This is no JSON Schema: {shortened(str(fault), 200)}.", ""),)


def _words(fault: Any) -> str:
    key, value = next(reversed(fault.absolute_path), ""), fault.instance
    if key == "type" and isinstance(value, str) and value not in TYPES:
        advice = suggestion(_OTHERS_TYPES.get(value, value), TYPES)
        return f"There is no type {brief(value)}." + (advice or f" Types: {', '.join(TYPES)}.")
    if key == "required" and isinstance(value, bool):
        return (
            "`required` lists an object's fields. An input is required unless it has a `default`."
        )
    advice = f" Write {{type: {value}}}." if value in TYPES else ""
    return f"This is no JSON Schema: {shortened(fault.message, 200)}.{advice}"


def _parts(resource: Any, resolver: Any) -> Iterator[Mistake]:
    from referencing.exceptions import Unresolvable

    contents = resource.contents if isinstance(resource.contents, dict) else {}
    for key, value in contents.items():
        if key in ("$ref", "$dynamicRef"):
            try:
                if not isinstance(resolver.lookup(value).contents, dict | bool):
                    raise Unresolvable(value)
            except (Unresolvable, TypeError, ValueError):
                why = "names no schema" if value.startswith("#") else "is remote, and never fetched"
                message = f"The $ref {brief(value)} {why}. Put the schema under `$defs`."
                yield error(message, "")._replace(word=value)
        elif key not in KEYWORDS and not key.startswith("x-"):
            close = get_close_matches(key[:50], sorted(KEYWORDS), n=1, cutoff=0.75)
            advice = f"Did you mean '{close[0]}'?" if close else "Fields go under `properties`."
            message = f"'{shortened(key)}' is no keyword of JSON Schema, and is ignored. {advice}"
            yield warning(message, "")._replace(word=key)
    yield from _contradictions(contents)
    for inner in resource.subresources():
        yield from _parts(inner, resolver.in_subresource(inner))


def _contradictions(schema: dict[str, Any]) -> Iterator[Mistake]:
    kind = "number" if schema.get("type") == "integer" else schema.get("type")
    for value in schema.get("enum", ()) if kind in TYPES else ():
        if type_of(value) != kind:
            advice = " Put it in quotes." * (kind == "string" and value is not None)
            message = f"{brief(value)} is in `enum`, but is not of type '{schema['type']}'."
            yield warning(message + advice, "")._replace(word="enum")
            break
    fields, required = schema.get("properties"), schema.get("required")
    for name in required if fields and isinstance(required, list) else ():
        if fields and name not in fields:
            message = f"'{shortened(name)}' is required, but is not among the `properties`."
            yield warning(message + suggestion(name, fields), "")._replace(word="required")
