"""A short token that changes whenever a page might. Browsers poll it a few times a second."""

from hashlib import sha256
from math import inf
from time import monotonic

from waypost.application.workspace import Workspace

FILES_FRESH_SECONDS = 0.4


class Pulse:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._files, self._looked = "", -inf

    def now(self) -> str:
        """Combine the log's position, the definitions on disk, and the minute, as waiting times
        grow."""
        workspace = self._workspace
        if monotonic() - self._looked > FILES_FRESH_SECONDS:
            survey = workspace.library.survey()
            seen = [found.definition.digest for found in survey.found.values()], survey.problems
            self._files, self._looked = sha256(ascii(seen).encode()).hexdigest()[:8], monotonic()
        return f"{workspace.log.max_notification_id()}-{self._files}-{workspace.clock():%H%M}"
