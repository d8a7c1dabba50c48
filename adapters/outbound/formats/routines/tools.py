"""A routine's `mcp_tool` steps, as the commands that each tool sends."""

import re

from msgspec.structs import replace

from waypost.adapters.outbound.formats.document import lookup
from waypost.adapters.outbound.formats.routines.text import NUMBER, Filler, as_text
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.routine import protocol
from waypost.domain.routine.script import Step

_FIXED = {
    "scan_widgets": protocol.SCAN_WIDGETS,
    "get_dialogue": protocol.SCAN_WIDGETS,
    "click_continue": protocol.CLICK_CONTINUE,
}
_MAIN_ARGUMENT = {
    "send_command": "command",
    "click_text": "text",
    "click_widget": "text",
    "query_nearby": "name_filter",
}
TOOLS = (*_MAIN_ARGUMENT, *_FIXED, "get_command_response")


def with_tool(step: Step, tool: str, args: object, filler: Filler, where: tuple[Key, ...]) -> Step:
    """Build a tool's step. If `args` is text and not a map, it is the tool's main argument."""
    document, at, tool = filler.document, (*where, "args"), tool.strip().lower()
    if not isinstance(args, dict):
        by_id = tool == "click_widget" and as_text(args).isdecimal()
        args = {"widget_id" if by_id else _MAIN_ARGUMENT.get(tool, ""): args}

    def given(name: str) -> str:
        return as_text(lookup(args, name))

    def lacking(what: str) -> Step:
        message = (
            f"waypost lacks {what}, so this routine will not start. It has {', '.join(TOOLS)}."
        )
        document.warn(message, *where, "mcp_tool")
        return replace(step, lacks=what)

    if own_timeout := given("timeout_ms"):
        if re.fullmatch(NUMBER, own_timeout):
            step = replace(step, timeout_ms=int(own_timeout))
        else:
            document.error("timeout_ms is a whole number.", *at, "timeout_ms")
    if tool in _FIXED:
        return replace(step, line=_FIXED[tool])
    if tool == "query_nearby":
        scan = filler.line(f"{protocol.SCAN_OBJECTS} {given('name_filter')}", *at)
        return replace(step, line=protocol.QUERY_NPCS, then=scan)
    if tool == "get_command_response":
        return step if step.condition else replace(step, timeout_ms=0)
    if tool == "send_command" and given("command"):
        condition = step.condition or filler.condition(given("await_condition"), *at)
        return replace(step, line=filler.line(given("command"), *at), condition=condition)
    if tool == "click_text" and given("text"):
        return replace(step, line=filler.line(f"{protocol.CLICK_DIALOGUE} {given('text')}", *at))
    if tool == "click_widget":
        if given("action"):
            return lacking("click_widget by action")
        if widget := given("widget_id") or given("id"):
            return replace(step, line=filler.line(f"{protocol.CLICK_WIDGET} {widget}", *at))
        if given("text"):
            text = filler.line(given("text"), *at)
            return replace(step, line=protocol.SCAN_WIDGETS, then_click=text)
        if option := given("dialogue_option"):
            return with_tool(step, "click_text", option, filler, where)
        if given("continue_dialogue") == "true":
            return with_tool(step, "click_continue", None, filler, where)
    if tool not in TOOLS:
        return lacking(f"the tool '{tool[:100]}'")
    needed = "widget_id or text" if tool == "click_widget" else _MAIN_ARGUMENT[tool]
    document.error(f"{tool} needs {needed} in its args.", *at)
    return step
