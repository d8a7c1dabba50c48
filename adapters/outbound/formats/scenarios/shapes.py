"""The keys of a file of scenarios."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, model_validator

from waypost.adapters.outbound.formats.shapes import AnyCase, ModeName, Name, Shape, Texts


def _word(value: object) -> object:
    """Convert a boolean to text, since YAML parses an option written `true` as a boolean."""
    return str(value).lower() if isinstance(value, bool) else value


def _by_id(value: object) -> object:
    """Convert keys to text, since an id may be written as a number."""
    return {str(name): each for name, each in value.items()} if isinstance(value, dict) else value


def _names(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("expected a list of steps, such as [plan, code]")
    return value


class Strict(Shape):
    """Refuses unknown keys, since a misspelt one would leave a test that cannot fail."""

    is_closed = True
    is_strict = True


class EntryShape(Strict):
    synonyms: ClassVar = {
        **dict.fromkeys(["status", "outcome", "skip", "fail", "failed"], "result"),
        **dict.fromkeys(["returns", "stdout", "value"], "output"),
        **dict.fromkeys(["approval", "approve", "approved", "reject", "option"], "answer"),
        **dict.fromkeys(["comment", "reason"], "note"),
        "verify": "check",
    }

    result: Annotated[Literal["passed", "failed", "skipped"] | None, AnyCase] = None
    output: Any = None
    note: str = ""
    exit_code: int | None = None
    check: Annotated[Literal["passed", "failed"] | None, AnyCase] = None
    answer: Annotated[str | None, BeforeValidator(_word)] = None
    at_max: Annotated[Literal["approve", "reject"] | None, AnyCase] = None
    timed_out: bool = False


class ExpectShape(Strict):
    synonyms: ClassVar = {"steps": "path", "result": "outcome", "status": "outcome"}

    path: Annotated[list[Name] | None, BeforeValidator(_names)] = None
    outcome: Annotated[Literal["success", "failure", "waiting"] | None, AnyCase] = None
    outputs: Annotated[dict[str, Any], BeforeValidator(_by_id)] = {}
    prompts: Annotated[dict[str, Texts], BeforeValidator(_by_id)] = {}

    @model_validator(mode="before")
    @classmethod
    def _filled(cls, data: Any) -> Any:
        for key in ("path", "outcome") if isinstance(data, dict) else ():
            if key in data and data[key] is None:
                raise ValueError(f"`{key}` is empty, so it would expect nothing")
        return data


class ScenarioShape(Strict):
    name: Name
    description: str = ""
    task: str = ""
    inputs: Annotated[dict[str, Any], BeforeValidator(_by_id)] = {}
    context: Texts = []
    mode: ModeName | None = None
    steps: Annotated[dict[str, Any], BeforeValidator(_by_id)] = {}
    expect: ExpectShape | None = None


class ScenariosShape(Strict):
    playbook: Name
    description: str = ""
    scenarios: list[Any] = Field(min_length=1)
