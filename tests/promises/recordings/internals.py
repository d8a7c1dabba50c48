"""The one thing that a recorded call needs and no public name offers."""

from contextlib import suppress
from operator import attrgetter

PATIENCE = ("project.verifier._patience", "project.scheduler._patience")
"""Where an app keeps how long a call waits for a check. When it moves, add the new path and keep
the old one, which recording from an old release still needs."""


def stop_waiting_for_checks(app):
    for path in PATIENCE:
        owner, _, name = path.rpartition(".")
        with suppress(AttributeError):
            attrgetter(path)(app)
            return setattr(attrgetter(owner)(app), name, 0)
    raise LookupError(f"The app has none of {PATIENCE}. Add the new path in {__name__}.")
