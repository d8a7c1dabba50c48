"""The keys inside a playbook step's `approval`, `verify` and `on_failure`."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PlainValidator, TypeAdapter, WithJsonSchema

from waypost.adapters.outbound.formats.safeguards import OnFailure, Verification, yes_or_no
from waypost.adapters.outbound.formats.shapes import AnyCase, Shape

Condition = Annotated[Any, WithJsonSchema({"type": ["string", "boolean"]})]


class ApprovalShape(Shape):
    is_closed = True

    when: Condition = Field(description="The gate applies only if this holds.")


class VerifyShape(Verification):
    expect: Annotated[Literal["pass", "fail"], AnyCase] = Field(
        default="pass", description="`fail` is for a test that must be red."
    )
    keep: bool = Field(default=False, description="Check again if the files change later.")


class RouteShape(OnFailure):
    when: Condition = Field(default=None, description="Take this route only if this holds.")


_ROUTES = TypeAdapter(list[RouteShape], config=ConfigDict(defer_build=True))


def _approval(value: object) -> object:
    if isinstance(value, dict):
        return ApprovalShape.model_validate(value)
    if (word := str(yes_or_no(value)).strip().lower()) not in ("required", "none"):
        raise ValueError("expected 'required' or 'none', or {when: CONDITION}")
    return word


def _verify(value: object) -> object:
    return VerifyShape.model_validate({"command": value} if isinstance(value, str) else value)


def _on_failure(value: object) -> object:
    if isinstance(value, list):
        routes = [{"goto": each} if isinstance(each, str) else each for each in value]
        return _ROUTES.validate_python(routes)
    return value.strip() if isinstance(value, str) else RouteShape.model_validate(value)


Approval = Annotated[
    str | ApprovalShape,
    PlainValidator(
        _approval, json_schema_input_type=Literal["required", "none"] | bool | ApprovalShape
    ),
]
Verifying = Annotated[
    VerifyShape | None, PlainValidator(_verify, json_schema_input_type=str | VerifyShape)
]
Routing = Annotated[
    str | RouteShape | list[RouteShape] | None,
    PlainValidator(
        _on_failure,
        json_schema_input_type=Literal["stop", "continue"]
        | str
        | RouteShape
        | list[RouteShape | str],
    ),
]
