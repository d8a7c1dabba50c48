"""The words that all five kinds of definition share."""

from enum import StrEnum
from typing import Final, Literal

Kind = Literal["bot", "playbook", "catalog", "dialogue", "routine"]
Channel = Literal["mcp", "cli", "api", "hook", "import"]
Result = Literal["passed", "failed"]
Source = Literal["agent", "rules", "command", "person"]
"""Who set an outcome. `command` is the playbook's outcome command. CI counts as a `person`."""

Outcome = Literal["success", "failure", "abandoned"]

Evidence = Literal["claimed", "observed", "verified"]
"""How a result is known: the agent said so, a hook saw it work, or waypost checked."""

START: Final = ""
"""What comes before a run's first step. No step can have this name."""

END: Final = "END"
"""What comes after a run's last step."""

TRAIL_LENGTH: Final = 5
"""How many of a run's latest steps the priors look at."""


class Mode(StrEnum):
    """What happens when the caller departs from the definition, loosest first."""

    OBSERVE = "observe"
    ADVISE = "advise"
    ENFORCE = "enforce"


def stricter(first: Mode, second: Mode) -> Mode:
    return max(first, second, key=list(Mode).index)


DEPTH = 5
"""How many of a run's last steps the priors look back on."""


def as_context(step: str, result: Result) -> str:
    """Name a finished step for the priors, which treat a failed step as a different context."""
    return step if result == "passed" else f"{step}:failed"


def last_of(trail: tuple[str, ...]) -> str | None:
    """Return the last step of a trail, without its `:failed` suffix. None for an empty trail."""
    return trail[-1].removesuffix(":failed") or None if trail else None
