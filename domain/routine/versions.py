"""Earlier versions of the routine rules, kept for the runs that started under them.

The rest of this package is the latest version. Each class here overrides what its version did
differently, and extends the class of the version after it.
"""

from waypost.domain.routine.protocol import Reply
from waypost.domain.routine.state import Routine


class RoutineV1(Routine, frozen=True, kw_only=True):
    @property
    def awaits_program(self) -> bool:
        """In this version, a command that starts a loop ends as soon as it is answered."""
        return False

    def fault_in(self, reply: Reply) -> str:
        """In this version, a refused `SCAN_OBJECTS` fails a `query_nearby` step."""
        return reply.fault
