"""What experiments need of playbooks' files."""

from typing import Protocol

from waypost.domain.core.events import FileText
from waypost.domain.workflow.process import Process


class PlaybookFiles(Protocol):
    def read(self, path: str) -> tuple[Process, FileText]:
        """Return a playbook in any format, and its file's text."""

    def replace(self, old: FileText, new: FileText, expected: Process) -> str:
        """Replace `old` with `new` and return its path. Repeating it does nothing.

        Refuses, and changes nothing, unless the result has the steps and the outcome of `expected`.
        """
