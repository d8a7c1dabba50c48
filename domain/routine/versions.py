"""Earlier versions of the routine rules, kept for the runs that started under them.

The rest of this package is the latest version. Each class here overrides what its version did
otherwise, and extends the class of the version after it.
"""

from waypost.domain.routine.protocol import Reply
from waypost.domain.routine.state import Routine


class RoutineV1(Routine, frozen=True, kw_only=True):
    @property
    def awaits_program(self) -> bool:
        """A command that starts a loop was over once it was answered."""
        return False

    def fault_in(self, reply: Reply) -> str:
        """A refused `SCAN_OBJECTS` failed a `query_nearby` step."""
        return reply.fault
