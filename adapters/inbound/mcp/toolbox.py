"""A server's fixed list of tools, and the dispatch of each call to its use case."""

import pkgutil
from collections import Counter
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from importlib import import_module
from typing import Any

import msgspec
from mcp import types
from pydantic import ValidationError

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.diagnostics import logger
from waypost.adapters.inbound.mcp import toolsets
from waypost.adapters.inbound.mcp.schemas import input_schema
from waypost.adapters.inbound.mcp.tool import Call, Present, Tool, Toolset
from waypost.adapters.outbound.formats.nesting import is_deeper
from waypost.application.caller import Caller
from waypost.domain.core.errors import DamagedRun, InvalidInput, LimitExceeded, NotFound, Refused

MAX_INSTRUCTIONS = 2_000
"""Claude Code truncates a server's instructions at this length."""

WHILE_DRIVEN = "Waypost is driving you through one step, so start no process and move no run."


class Toolbox:
    def __init__(self, app: App) -> None:
        self._app = app
        sets = _toolsets(app)
        self._tools = _by_name(sets)
        self._added: dict[str, Tool[Any]] = {}
        """Tools of definitions added after start-up. They can be called but are not listed."""
        self.instructions = WHILE_DRIVEN if app.caller.driven else _instructions(sets)
        for name, count in Counter(tool.name for each in sets for tool in each.tools).items():
            if count > 1:
                logger().warning("Tools share a name, so only the first is served.", tool=name)

    def __contains__(self, name: str) -> bool:
        return name in self._tools or name in self._added

    def takes_request_id(self, name: str) -> bool:
        tool = self._tools.get(name) or self._added.get(name)
        return tool is not None and "request_id" in tool.arguments.model_fields

    @cached_property
    def listing(self) -> list[types.Tool]:
        return [_describe(tool) for tool in self._tools.values() if tool.listed]

    def listing_for(self, caller: Caller) -> list[types.Tool]:
        """List only the tools that the caller may use. The rest would waste its model's context."""
        # a driven agent sees them all, so that a refusal can tell it why
        may_change = not caller.read_only or caller.driven
        return [t for t in self.listing if self._tools[t.name].read_only or may_change]

    def call(self, call: Call, name: str, arguments: dict[str, Any]) -> object:
        tool = self._tools.get(name) or self._added.get(name) or self._look_again(name)
        if not tool.read_only:
            call.app.caller.require_undriven()
        if call.app.caller.read_only and not tool.read_only:
            raise Refused("Read-only caller", f"This token may read, and {name} changes things.")
        limits = call.app.settings.limits
        if is_deeper(arguments, limits.nesting):
            raise LimitExceeded("nesting", limits.nesting, "The call's nesting")
        try:
            if len(msgspec.json.encode(arguments)) > limits.call_bytes:
                raise LimitExceeded("call_bytes", limits.call_bytes, "The call's size")
            parsed = tool.arguments.model_validate(arguments)
        except UnicodeEncodeError as error:
            raise InvalidInput("Invalid arguments", "The call is not valid Unicode.") from error
        except ValidationError as error:
            raise _invalid(tool, error) from error
        return tool.run(call, parsed)

    def _look_again(self, name: str) -> Tool[Any]:
        self._added |= _by_name(_toolsets(self._app))
        if name in self._added:
            return self._added[name]
        close = get_close_matches(name[:200], self._added, n=3, cutoff=0.4)
        message = (
            f"There is no tool '{name[:200]}'. Nearest: {close}. A kind has tools only once the "
            "project has a definition of it, and routines only with --bridge."
        )
        problems = self._app.workspace.library.survey().problems
        if broken := next((each for each in problems if each.severity == "error"), None):
            message += f" A file could not be read: {broken.path}:{broken.line}: {broken.message}"
        raise NotFound("Unknown tool", message)


def _toolsets(app: App) -> list[Toolset]:
    present = _present(app)
    names = sorted(module.name for module in pkgutil.iter_modules(toolsets.__path__))
    names.sort(key=lambda name: name != "core")
    built = [import_module(f"{toolsets.__name__}.{n}").toolset(app, present) for n in names]
    return [toolset for toolset in built if toolset]


def _by_name(sets: list[Toolset]) -> dict[str, Tool[Any]]:
    tools: dict[str, Tool[Any]] = {}
    for toolset in sets:
        for tool in toolset.tools:
            tools.setdefault(tool.name, tool)
    return tools


def _present(app: App) -> Present:
    workspace = app.workspace
    definitions = {
        name: found.definition for name, found in workspace.library.survey().found.items()
    }
    for name in workspace.open_runs().definitions:
        if name not in definitions:
            for run in workspace.open_runs(name).latest(1):
                with suppress(DamagedRun):
                    definitions[name] = workspace.pinned.get(run.digest)
    return Present(list(definitions.values()))


def _describe(tool: Tool[Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only,
            destructive_hint=None if tool.read_only else tool.reaches_outside,
            open_world_hint=tool.reaches_outside,
        ),
    )


def _instructions(sets: list[Toolset]) -> str:
    """Build the server's instructions. They list the definitions, more briefly if there are
    many."""
    advice = "\n".join(toolset.instructions for toolset in sets if toolset.instructions)
    offers = [definition for toolset in sets for definition in toolset.offers]
    if not offers:
        return f"{advice}\nNo process is defined yet. `waypost init` adds starters."
    for width in (120, 60, 0):
        lines = [
            f"- {d.name} ({d.kind}) {' '.join(d.description.split())[:width]}".rstrip()
            for d in offers
        ]
        text = "\n".join([advice, "Processes here:", *lines])
        if len(text) <= MAX_INSTRUCTIONS:
            return text
    return text[: MAX_INSTRUCTIONS - 20].rpartition("\n")[0] + "\n- and more"


def _invalid(tool: Tool[Any], error: ValidationError) -> InvalidInput:
    faults = [
        f"{'.'.join(map(str, fault['loc']))[:100]}: "
        + ("no such argument" if fault["type"] == "extra_forbidden" else fault["msg"])
        for fault in error.errors()[:5]
    ]
    fields = tool.arguments.model_fields
    takes = ", ".join(name + "?" * (not field.is_required()) for name, field in fields.items())
    return InvalidInput("Invalid arguments", f"{'; '.join(faults)}. Call {tool.name}({takes}).")
