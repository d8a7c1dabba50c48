"""What experiments need of playbooks' files."""

from typing import Protocol

from waypost.domain.core.events import FileText
from waypost.domain.workflow.process import Process


class PlaybookFiles(Protocol):
    def read(self, path: str) -> tuple[Process, FileText]:
        """A playbook in any format, and its file as it is written."""

    def replace(self, old: FileText, new: FileText, expected: Process) -> str:
        """Put `new` in the place of `old`, and give its path. If that has been done, do nothing.

        Refuses, and changes nothing, unless it then has the steps and the outcome of `expected`.
        """
