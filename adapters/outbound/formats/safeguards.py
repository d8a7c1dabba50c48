"""Gates, evidence and routes on failure: keys that a playbook's step and a bot's action share."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from msgspec.structs import replace
from pydantic import BeforeValidator, Field

from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.shapes import AnyCase, Name, Shape, Texts, suggestion
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.workflow.steps import Route, Step, Verify


def text_means(key: str) -> BeforeValidator:
    """Accept a bare string as shorthand for a map with only this key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


def yes_or_no(value: object) -> object:
    return ("required" if value else "none") if isinstance(value, bool) else value


class Verification(Shape):
    is_closed = True

    files: Texts = Field(default=[], description="Files that must exist in the project.")
    command: str = Field(default="", description="Must exit 0. Runs only with --allow-verify.")


class OnFailure(Shape):
    is_closed = True

    goto: Name = Field(description="The step to go to.")
    max: int = Field(default=3, ge=0, description="How often, before the run waits for a person.")


class Safeguards(Shape):
    approval: Annotated[Literal["required", "none"], BeforeValidator(yes_or_no), AnyCase] = Field(
        default="none", description="`required` closes the step only after a person's yes."
    )
    verify: Annotated[Verification | None, text_means("command")] = Field(
        default=None, description="What waypost checks when the step is closed."
    )
    on_failure: Annotated[OnFailure | None, text_means("goto")] = Field(
        default=None, description="Where the run goes if this step fails."
    )


def guarded(
    step: Step, given: Safeguards, targets: Mapping[str, str], document: Document, *where: Key
) -> Step:
    """Add a step's safeguards. `targets` maps what `goto` may say to the step that it means."""
    if given.approval == "required":
        step = replace(step, approval=True)
    if verify := given.verify:
        step = replace(step, verify=verification(verify, document, *where, "verify"))
    if route := given.on_failure:
        if route.goto not in targets:
            message = f"on_failure goes to '{route.goto}', which is no step."
            document.error(message + suggestion(route.goto, targets), *where, "on_failure", "goto")
        step = replace(step, on_failure=Route(targets.get(route.goto, ""), route.max))
    return step


def verification(verify: Verification, document: Document, *where: Key) -> Verify:
    if not verify.files and not verify.command:
        document.error("verify needs `files`, a `command` or both.", *where)
    for file in verify.files:
        if PureWindowsPath(file).anchor or ".." in PureWindowsPath(file).parts:
            document.error(f"'{file}' is outside the project.", *where, "files")
    return Verify(tuple(verify.files), verify.command)


def warn_of_misplaced(outer: Shape, document: Document, *where: Key) -> None:
    """Warn of a safeguard written above the level of a step, where it has no effect."""
    for key in Safeguards.model_fields:
        if lookup(outer.model_extra, key):
            hint = " `gate_stages: true` gates the end of every stage." if key == "approval" else ""
            message = f"'{key}' is ignored here. Put it on a step or an action.{hint}"
            document.warn(message, *where, key)


def with_stages_gated(steps: list[Step]) -> list[Step]:
    last = {step.stage: step.name for step in steps}
    return [
        replace(s, approval=True, approval_when=None) if last[s.stage] == s.name else s
        for s in steps
    ]
