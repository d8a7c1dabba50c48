"""The routine tools."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.mcp.tool import Arguments, Call, Present, RequestId, Tool, Toolset
from waypost.domain.routine.events import Choice

WAIT_MS = 20_000
MAX_WAIT_MS = 50_000
"""Some clients give up on a call after 60 seconds."""


class Timed(Arguments):
    timeout_ms: Annotated[int | None, Field(gt=0, le=86_400_000)] = None


class Exchange(Timed):
    request_id: RequestId = None


class SendCommand(Exchange):
    command: str = Field(description="One line: the command word, then its arguments, unquoted.")
    await_condition: str = Field(
        "",
        description="Wait until this holds, as in dialogue, no_dialogue, idle, has_item:Name, "
        "no_item:Name, location:X,Y, plane:N or inventory_count:>=N. It is saved with the step.",
    )


class ScanWidgets(Exchange):
    filter_text: str = ""


class ClickText(Exchange):
    text: str


class QueryNearby(Exchange):
    radius: float | None = Field(None, ge=0, description="In tiles.")
    name_filter: str = Field("", description="The program may list objects only by name.")


class ExecuteRoutine(Arguments):
    routine: str = Field("", description="A routine's name, or a folder of them.")
    start_step: str | None = Field(None, description="A step's id or position.")
    max_loops: int | None = Field(None, ge=1, le=10**12, description="Default 10000.")
    run_id: str | None = Field(None, description="Resume this run, or wait for it.")
    in_doubt: Choice | None = Field(None, description="For a step that a crash left in doubt.")
    timeout_ms: int = Field(WAIT_MS, ge=0, description="When to return if it is still going.")
    request_id: RequestId = None


class SaveRoutine(Arguments):
    name: str
    description: str = ""
    last: int = Field(100, ge=1, description="Keep only this many of the latest.")
    overwrite: bool = False
    request_id: RequestId = None


def execute_routine(call: Call, given: ExecuteRoutine) -> object:
    given.timeout_ms = min(given.timeout_ms, MAX_WAIT_MS)
    return call.app.routines.execute_routine(
        **dict(given),
        cancelled=call.cancelled,
        on_progress=lambda progress: call.progress(progress.version, None, str(progress)),
    )


def _cancellable(
    method: Callable[[App], Callable[..., object]],
) -> Callable[[Call, Arguments], object]:
    """Let a call be cancelled, since while it waits it holds the bridge that other calls need."""
    return lambda call, given: method(call.app)(**dict(given), cancelled=call.cancelled)


def toolset(app: App, present: Present) -> Toolset | None:
    if app.project.bridge is None:
        return None
    return Toolset(
        [
            Tool(
                "send_command",
                "Send one command to the program and wait for its reply (3000 ms by default). "
                "Besides its actions, such as GOTO and INTERACT_NPC, the program has "
                "QUERY_INVENTORY, QUERY_GROUND_ITEMS, FIND_NPC <name>, LIST_OBJECTS and "
                "CLICK_WIDGET <id>.",
                SendCommand,
                _cancellable(lambda app: app.routines.send_command),
                reaches_outside=True,
            ),
            Tool(
                "get_command_response",
                "The program's latest reply, such as a late one. Sends nothing.",
                Timed,
                _cancellable(lambda app: app.routines.get_command_response),
                read_only=True,
                reaches_outside=True,
            ),
            Tool(
                "scan_widgets",
                "The widgets on screen, or those whose text contains filter_text.",
                ScanWidgets,
                _cancellable(lambda app: app.routines.scan_widgets),
                reaches_outside=True,
            ),
            Tool(
                "get_dialogue",
                "The open dialogue: who speaks, what is said, and the options.",
                Exchange,
                _cancellable(lambda app: app.routines.get_dialogue),
                reaches_outside=True,
            ),
            Tool(
                "click_text",
                "Choose the dialogue option with this text.",
                ClickText,
                _cancellable(lambda app: app.routines.click_text),
                reaches_outside=True,
            ),
            Tool(
                "click_continue",
                "Go on to the dialogue's next line.",
                Exchange,
                _cancellable(lambda app: app.routines.click_continue),
                reaches_outside=True,
            ),
            Tool(
                "query_nearby",
                "The characters and objects nearby, with their actions and distances.",
                QueryNearby,
                _cancellable(lambda app: app.routines.query_nearby),
                reaches_outside=True,
            ),
            Tool(
                "execute_routine",
                "Run a routine, verifying each step. After 20 s it returns with the run still "
                "going: follow it with get_status, or end it with finish_run.",
                ExecuteRoutine,
                execute_routine,
                reaches_outside=True,
            ),
            Tool(
                "save_routine",
                "Write the commands that have worked since the last save as a routine file.",
                SaveRoutine,
                lambda call, given: call.app.routines.save_routine(**dict(given)),
            ),
        ],
        "To drive the program on the bridge, look with query_nearby and get_dialogue, act with "
        "send_command, keep what works with save_routine, and repeat it with execute_routine.",
        [routine for routine in present.of("routine") if routine.outline.stages],
    )
