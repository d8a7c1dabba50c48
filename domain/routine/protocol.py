"""The commands that are sent to the program, and its replies."""

from typing import Any, Final, Literal

from msgspec import Struct

from waypost.domain.core.errors import InvalidInput

SCAN_WIDGETS: Final = "SCAN_WIDGETS"
CLICK_DIALOGUE: Final = "CLICK_DIALOGUE"
CLICK_CONTINUE: Final = "CLICK_CONTINUE"
CLICK_WIDGET: Final = "CLICK_WIDGET"
QUERY_NPCS: Final = "QUERY_NPCS"
SCAN_OBJECTS: Final = "SCAN_OBJECTS"

LOOP_COMMANDS: Final = ("KILL_LOOP", "KILL_LOOP_CONFIG")
"""The program replies to these early and keeps working, with an `active_loop` in its state."""

LOOP_ENDED: Final = "active_loop cleared"
LOOP_UNSEEN: Final = "no active_loop appeared"

Status = Literal["success", "failed", "timeout", "undelivered"]
"""The program reports the first two. It took the command on `timeout`, but not on `undelivered`."""


class Reply(Struct, frozen=True, omit_defaults=True):
    command: str
    status: Status
    result: Any = None
    error: str = ""
    timestamp: Any = None
    request_id: str = ""

    @property
    def fault(self) -> str:
        """What went wrong, or nothing if all went well."""
        if self.status == "success":
            return ""
        return f"{self.command} {self.status}: {self.error[:500] or 'no reason was given'}"


def command_line(text: str) -> str:
    """Validate a command as the single line that the command file holds."""
    if "".join(text.splitlines()) != text:
        raise InvalidInput(
            "Invalid command", "A command is one line, and this one holds a line break."
        )
    if not text.strip():
        raise InvalidInput("Invalid command", "The command is empty.")
    return text.strip()


def word_of(line: str) -> str:
    return "".join(line.split(maxsplit=1)[:1]).upper()


def starts_loop(line: str) -> bool:
    return word_of(line) in LOOP_COMMANDS


def is_looping(state: dict[str, Any]) -> bool:
    return isinstance(state.get("active_loop"), dict)
