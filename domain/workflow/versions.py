"""Earlier versions of the workflow rules, kept for the runs that started under them.

The rest of this package is the latest version. Each class here overrides what its version did
otherwise, and extends the class of the version after it.
"""

from waypost.domain.workflow.state import Workflow


class WorkflowV1(Workflow, frozen=True, kw_only=True):
    def must_check(self, position: int) -> bool:
        """Missing context or a missing server skipped a required check, even under `enforce`."""
        return False
