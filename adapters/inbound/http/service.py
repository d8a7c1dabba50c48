"""The routes, and the process that serves them until it is told to stop."""

import gc
import os
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

import uvicorn
from anyio import sleep, to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from sse_starlette.sse import AppStatus
from starlette.applications import Starlette
from starlette.routing import Route

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.console.links import url
from waypost.adapters.inbound.console.site import Site
from waypost.adapters.inbound.diagnostics import logger
from waypost.adapters.inbound.http.cancellation import Cancellation
from waypost.adapters.inbound.http.exposure import Exposure, listen
from waypost.adapters.inbound.http.gate import CALLER, Gate
from waypost.adapters.inbound.http.health import Health
from waypost.adapters.inbound.http.journal import Journal, adopt_library_logs
from waypost.adapters.inbound.http.refusals import Explaining, OriginCheck
from waypost.adapters.inbound.mcp.server import THREADS, Context, build_server
from waypost.adapters.inbound.ticking import ticking

DRAIN_SECONDS = 25
"""How long calls in progress get to finish. A call waits up to 20 seconds for a step's check."""

ENVELOPE_BYTES = 4_096
"""Room around a call's arguments, so that a call that fits over stdio fits here."""

KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so none is closed as they reuse it."""

YOUNG_OBJECTS = 10_000
"""New objects between collections. At Python's 700, calls under way are examined over and over."""


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, journal: Journal) -> None:
        super().__init__(config)
        self._journal = journal

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Also wait for calls whose clients have left. Uvicorn waits only for connections."""
        deadline = monotonic() + DRAIN_SECONDS
        await super().shutdown(sockets)
        while self._journal.under_way() and monotonic() < deadline and not self.force_exit:
            await sleep(0.05)


def serve_http(app: App, exposure: Exposure) -> None:
    adopt_library_logs()
    journal = Journal()
    needs_token = exposure.is_shared or app.project.store.tokens.ever_issued()
    console = Site(app, exposure, with_key=not needs_token)
    config = uvicorn.Config(
        _routes(app, exposure, journal, console),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config, journal)
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]  # it cuts replies
    # Once it has drained, uvicorn raises the signal again for the handler that it found.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    with listen(exposure) as listener, ticking(app):
        origin = f"http://{exposure.url_host}:{listener.getsockname()[1]}"
        public = f"https://{exposure.allowed_hosts[0]}" if exposure.allowed_hosts else origin
        app.project.notices.link_to(public + url())
        if console.access.key:  # not in the log, which holds no secret
            print(origin + url(key=console.access.key), flush=True)
        logger().info(
            "listening",
            url=f"{origin}/mcp",
            console=origin + url(),
            store=app.project.store.database.where,
            needs_token=needs_token,
        )
        _spare_the_collector()
        server.run([listener])
    unfinished = journal.under_way()
    app.close()
    logger().info("stopped", unfinished=unfinished)
    if unfinished:
        os._exit(0)  # a thread cannot be stopped, and Python's own exit would wait for it


def _spare_the_collector() -> None:
    """A full collection stops every call, and would spend most of its time on imported modules."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


def _routes(app: App, exposure: Exposure, journal: Journal, console: Site) -> Starlette:
    call_bytes = app.settings.limits.call_bytes
    hosts = exposure.host_headers()
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    protocol = StreamableHTTPSessionManager(
        build_server(app, _caller_of, journal.log_call),
        stateless=True,
        security_settings=TransportSecuritySettings(allowed_hosts=hosts, validate_origin=False),
        max_request_body_size=call_bytes + ENVELOPE_BYTES,
    )

    health = Health(app.workspace.log.max_notification_id).answer

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = THREADS
        async with protocol.run():
            yield

    gate = Gate(Cancellation(protocol.handle_request), app.project, exposure.is_shared)
    served = Explaining(OriginCheck(gate, origins), call_bytes)
    # Behind a TLS proxy, a redirect from "/mcp/" would send the client to plain http://.
    routes = [Route("/mcp", served), Route("/mcp/", served), Route("/health", health)]
    return Starlette(routes=[*routes, *console.routes()], lifespan=lifespan)


def _caller_of(context: Context) -> App:
    assert context.request is not None
    app: App = context.request.scope[CALLER]
    return app
