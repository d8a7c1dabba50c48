"""The replies of the tools that talk to the program."""

from typing import Any

from msgspec import Struct

from waypost.domain.routine.protocol import Reply, Status
from waypost.domain.routine.screen import DialogueType, Option, Thing, Widget

ADVICE: dict[Status, str] = {
    "success": "Send the next command, or keep what has worked with save_routine.",
    "failed": "The program refused. Look with get_dialogue or query_nearby, then try another way.",
    "timeout": "The program took the command and may still carry it out. "
    "Call get_command_response before sending it again.",
    "undelivered": "The program never saw the command. Once it is running, send it again.",
}


class Answer(Struct, frozen=True, kw_only=True):
    success: bool
    status: Status | None
    error: str | None
    message: str


class Response(Answer, frozen=True, kw_only=True):
    command: str | None = None
    result: Any = None
    timestamp: Any = None


class Sent(Response, frozen=True, kw_only=True):
    condition_met: bool | None
    elapsed_ms: float


class Widgets(Answer, frozen=True, kw_only=True):
    widgets: list[Widget]
    count: int


class DialogueShown(Answer, frozen=True, kw_only=True):
    open: bool
    type: DialogueType | None
    speaker: str | None
    text: str | None
    options: list[Option]
    has_continue: bool


class Clicked(Answer, frozen=True, kw_only=True, omit_defaults=True):
    clicked: str | None
    widget_id: Any = None


class Nearby(Answer, frozen=True, kw_only=True):
    npcs: list[Thing]
    objects: list[Thing]


class Saved(Struct, frozen=True):
    name: str
    path: str
    steps: int
    commands: list[str]
    message: str


def verdict(reply: Reply, advice: str = "") -> dict[str, Any]:
    """Return the fields common to all replies. `advice` replaces the usual message on success."""
    success = reply.status == "success"
    return {
        "success": success,
        "status": reply.status,
        "error": reply.error or None,
        "message": advice if success and advice else ADVICE[reply.status],
    }


def response(reply: Reply) -> dict[str, Any]:
    told = {"command": reply.command, "result": reply.result, "timestamp": reply.timestamp}
    return verdict(reply) | told
