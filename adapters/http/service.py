"""The routes, and the process that serves them until it is told to stop."""

import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from waypost.adapters.bootstrap import App
from waypost.adapters.diagnostics import logger
from waypost.adapters.http.exposure import Exposure, listen
from waypost.adapters.http.gate import CALLER, Gate, naming_the_size_limit
from waypost.adapters.http.journal import adopt_library_logs, log_call
from waypost.adapters.mcp.server import Context, build_server
from waypost.domain.errors import StoreError

DRAIN_SECONDS = 25
"""How long calls in progress get to finish. A call waits up to 20 for a step's check."""

ENVELOPE_BYTES = 4_096
"""Room around a call's arguments, so that a call that fits over stdio fits here."""

THREADS = 200
"""A call that waits for a check or a program holds a thread, and must not starve the rest."""

KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so none is closed as they reuse it."""


def serve_http(app: App, exposure: Exposure) -> None:
    adopt_library_logs()
    config = uvicorn.Config(
        _routes(app, exposure),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]  # it cuts replies
    # Once it has drained, uvicorn raises the signal again for the handler that it found.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    with listen(exposure) as listener:
        logger().info(
            "listening",
            url=f"http://{exposure.url_host}:{listener.getsockname()[1]}/mcp",
            store=app.project.store.database.where,
            needs_token=app.project.store.tokens.ever_issued(),
        )
        server.run([listener])
    logger().info("stopped")


def _routes(app: App, exposure: Exposure) -> Starlette:
    call_bytes = app.settings.limits.call_bytes
    hosts = exposure.host_headers()
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    protocol = StreamableHTTPSessionManager(
        build_server(app, _caller_of, log_call),
        stateless=True,
        security_settings=TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins),
        max_request_body_size=call_bytes + ENVELOPE_BYTES,
    )
    sized = naming_the_size_limit(protocol.handle_request, call_bytes)

    def health(_: Request) -> JSONResponse:
        try:
            app.workspace.log.head()
        except StoreError as error:
            logger().error("store unavailable", message=error.message)
            return JSONResponse({"status": "store unavailable"}, 503)
        return JSONResponse({"status": "ok"})

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = THREADS
        async with protocol.run():
            yield

    gate = Gate(sized, app.project, exposure.is_shared)
    return Starlette(routes=[Route("/mcp", gate), Route("/health", health)], lifespan=lifespan)


def _caller_of(context: Context) -> App:
    assert context.request is not None
    app: App = context.request.scope[CALLER]
    return app
