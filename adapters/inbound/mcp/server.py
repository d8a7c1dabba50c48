"""The protocol's handlers, over any transport."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from threading import Event
from typing import Any

import anyio
from anyio import from_thread, to_thread
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.diagnostics import logger
from waypost.adapters.inbound.mcp import prompts, replies, resources
from waypost.adapters.inbound.mcp.elicitation import with_approval
from waypost.adapters.inbound.mcp.request_ids import with_own_request_id
from waypost.adapters.inbound.mcp.tool import Call
from waypost.adapters.inbound.mcp.toolbox import Toolbox
from waypost.adapters.inbound.ticking import ticking
from waypost.application.caller import Caller
from waypost.domain.core.errors import StoreError, WaypostError

THREADS = 200
"""A call that waits for a check or a person holds a thread, and must not starve the rest."""

Context = ServerRequestContext[Any, Any]
Work = Callable[[], types.CallToolResult]
Middleware = Callable[[Caller, str, dict[str, Any], Work], types.CallToolResult]
"""Receives the caller, the tool and its arguments. It must run the work and return the reply."""


def build_server(
    app: App, app_for: Callable[[Context], App] | None = None, middleware: Middleware | None = None
) -> Server[Any]:
    """`app_for` tells callers apart where there are several. `middleware` wraps each tool call."""
    toolbox = Toolbox(app)
    caller_of = app_for or (lambda _: app)

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=toolbox.listing_for(caller_of(context).caller))

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        call = Call(caller_of(context), Event(), _reporter(context))

        async def run(tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
            work = partial(_reply, toolbox, call, tool, arguments)
            if middleware:
                work = partial(middleware, call.app.caller, tool, arguments, work)
            try:
                result = await to_thread.run_sync(work, abandon_on_cancel=True)
            except anyio.get_cancelled_exc_class():
                call.cancelled.set()
                raise
            refusal = result.structured_content or {}
            if refusal.get("error") == "Unknown tool" and tool not in toolbox:
                raise MCPError(types.INVALID_PARAMS, refusal["message"], refusal)
            return result

        if app.settings.elicit_approvals:
            takes_request_id = toolbox.takes_request_id(params.name)
            return await with_approval(call.app, context, params, run, takes_request_id)
        return await run(params.name, params.arguments or {})

    async def list_resources(context: Context, _: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=await _ask(resources.listing, caller_of(context))
        )

    async def list_templates(context: Context, _: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        content = await _ask(resources.read, caller_of(context), str(params.uri))
        return types.ReadResourceResult(contents=[content])

    async def list_prompts(context: Context, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=await _ask(prompts.listing, caller_of(context)))

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        result: types.GetPromptResult = await _ask(
            prompts.get, caller_of(context), params.name, params.arguments or {}
        )
        return result

    server: Server[Any] = Server(
        "waypost",
        version=version("waypost"),
        instructions=toolbox.instructions,
        # No argument is mirrored in a header. By default the SDK lists every tool on each HTTP
        # call.
        get_tool_input_schema=lambda _: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    for problem in app.workspace.library.survey().problems:
        if problem.severity == "error":
            logger().error(problem.message, path=problem.path, line=problem.line)
    return server


def serve_stdio(app: App) -> None:
    server = build_server(app)  # outside the task group, which would wrap a refusal

    async def serve() -> None:
        to_thread.current_default_thread_limiter().total_tokens = THREADS
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with ticking(app):
        anyio.run(serve)


def _reply(
    toolbox: Toolbox, call: Call, tool: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    own = with_own_request_id(arguments, call.app.caller)
    try:
        return replies.answer(toolbox.call(call, tool, own))
    except WaypostError as error:
        return replies.refusal(error)


async def _ask(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return await to_thread.run_sync(function, *arguments)
    except WaypostError as error:
        code = types.INTERNAL_ERROR if isinstance(error, StoreError) else types.INVALID_PARAMS
        raise MCPError(code, error.message) from error


def _reporter(context: Context) -> Callable[[float, float | None, str], None]:
    def report(done: float, total: float | None, message: str) -> None:
        with suppress(RuntimeError, anyio.ClosedResourceError, anyio.BrokenResourceError):
            from_thread.run(context.session.report_progress, done, total, message)

    return report
