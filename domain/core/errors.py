"""The errors that waypost raises. Each message says what would work instead."""

from collections.abc import Sequence


class WaypostError(Exception):
    """`error` is a short fixed label, `message` explains, and `details` are extra reply keys."""

    def __init__(self, error: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.error = error
        self.message = message
        self.details = details


class InvalidInput(WaypostError):
    """An argument, a setting or a file is invalid, whatever the state of the run."""


class NotFound(WaypostError):
    """No such run, definition or step."""


class Refused(WaypostError):
    """The call is well formed, but the run's state does not allow it."""


class Departure(Refused):
    """A move that the definition forbids. Unlike other refusals, it is kept in the log."""

    def __init__(self, error: str, message: str, attempted: str, allowed: Sequence[str]) -> None:
        super().__init__(error, message, attempted=attempted, allowed=list(allowed))
        self.attempted = attempted
        self.allowed = tuple(allowed)


class LimitExceeded(WaypostError):
    def __init__(self, limit: str, value: int, what: str) -> None:
        super().__init__(
            "Limit exceeded",
            f"{what} is past the limit '{limit}' of {value:,}. "
            f"To raise it, set {limit} under [limits] in .waypost/config.toml.",
            limit=limit,
        )


class StoreError(WaypostError):
    """The store cannot be opened, read or written."""


class DamagedRun(StoreError):
    def __init__(self, run_id: str, version: int, why: str) -> None:
        super().__init__(
            "Damaged run",
            f"Run {run_id} is damaged at version {version}: {why}. `waypost audit` shows more.",
            run_id=run_id,
        )
