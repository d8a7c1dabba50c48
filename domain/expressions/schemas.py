"""Validating inputs and outputs against their JSON Schemas."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING

from waypost.domain.expressions.tree import Json, Schema
from waypost.domain.expressions.values import (
    Allowance,
    ExpressionError,
    as_json,
    from_json,
    same,
    shortened,
)

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_CAUSE = 300
MAX_UNKNOWN = 20


class Misfit(Exception):
    """A value does not fit its schema. Its text names the path and the cause."""


def fit(value: Json, schema: Schema, root: str = "$") -> Json:
    """Return the value if it matches the schema, parsing it first if it is JSON text that does."""
    try:
        value = Allowance().plain(value)
        fault = _fault(value, schema)
        if fault is not None and isinstance(value, str):
            value, fault = _parsed(value, schema, fault)
    except ExpressionError as error:
        raise Misfit(f"{root}: {error}") from None
    if fault is not None:
        raise Misfit(_words(fault, root))
    return value


def bind(declared: dict[str, Schema], given: Mapping[str, Json]) -> dict[str, Json]:
    """Every declared input's value. One `Misfit` lists all missing, unknown and wrong ones."""
    bound: dict[str, Json] = {}
    faults = []
    for name, schema in declared.items():
        if isinstance(schema, dict) and "default" in schema:
            default = schema["default"]
            if name not in given or same(given[name], default):
                bound[name] = default
                continue
        if name not in given:
            about = schema.get("description") if isinstance(schema, dict) else None
            faults.append(f"inputs.{name} is missing" + (f" ({shortened(about)})" if about else ""))
            continue
        try:
            bound[name] = fit(given[name], schema, f"inputs.{name}")
        except Misfit as misfit:
            faults.append(str(misfit))
    unknown = [name for name in given if name not in declared]
    faults += [_unknown(shortened(name), list(declared)) for name in unknown[:MAX_UNKNOWN]]
    if len(unknown) > MAX_UNKNOWN:
        faults.append(f"{len(unknown) - MAX_UNKNOWN:,} more inputs are unknown")
    if faults:
        raise Misfit("; ".join(faults))
    return bound


def _unknown(name: str, declared: list[str]) -> str:
    if close := get_close_matches(name, declared, n=1):
        return f"inputs.{name} is unknown (did you mean {close[0]}?)"
    known = f"the inputs are {', '.join(declared)}" if declared else "there are no inputs"
    return f"inputs.{name} is unknown ({shortened(known, MAX_CAUSE)})"


def _parsed(
    text: str, schema: Schema, fault: "ValidationError"
) -> tuple[Json, "ValidationError | None"]:
    """Parse text as JSON, and return the value with the more informative validation error."""
    try:
        value = Allowance().plain(from_json(text))
    except ExpressionError:
        if fault.validator == "type" and text.lstrip().startswith(("{", "[")):
            raise
        return text, fault
    second = _fault(value, schema)
    if second is not None and second.validator == "type" and not second.absolute_path:
        return text, fault
    return value, second


def _fault(value: Json, schema: Schema) -> "ValidationError | None":
    if schema is True:  # most steps take any output, and importing the library takes 45 ms
        return None
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # The library's own registry would fetch a remote `$ref`. An empty one does not.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        fault: ValidationError | None = best_match(validator.iter_errors(value))
    except Unresolvable as error:
        raise ExpressionError(f"the schema does not hold its $ref {error.ref}") from None
    except RecursionError:
        raise ExpressionError("the schema refers to itself without end") from None
    except (re.error, OverflowError) as error:
        raise ExpressionError(f"the schema cannot be applied: {error}") from None
    return fault


def _words(fault: "ValidationError", root: str) -> str:
    path = "".join(
        f"[{key}]" if isinstance(key, int) else f".{shortened(key)}" for key in fault.absolute_path
    )
    cause = fault.message.replace(repr(fault.instance), shortened(as_json(fault.instance)), 1)
    return f"{root}{shortened(path, MAX_CAUSE)}: {shortened(cause, MAX_CAUSE)}"
