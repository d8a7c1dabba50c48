"""The process of `waypost ui`."""

import signal
from collections.abc import Callable
from contextlib import suppress
from socket import socket
from threading import Thread

import uvicorn
from starlette.applications import Starlette

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.console.links import url
from waypost.adapters.inbound.console.site import Site
from waypost.adapters.inbound.http.exposure import Exposure, listen
from waypost.adapters.inbound.ticking import ticking
from waypost.domain.core.errors import Refused, StoreError

DRAIN_SECONDS = 5
USUAL_PORT = 8770


def serve_console(app: App, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve on loopback until a signal comes. `announce` is given the address, with its key."""
    exposure = Exposure("127.0.0.1", USUAL_PORT if port is None else port)
    site = Site(app, exposure, with_key=True)
    config = uvicorn.Config(
        Starlette(routes=site.routes()),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    with _listening(exposure, port is None) as listener:
        origin = f"http://{exposure.url_host}:{listener.getsockname()[1]}"
        app.project.notices.link_to(origin + url())
        Thread(target=_catch_up, args=[app], daemon=True).start()
        with ticking(app):
            announce(origin + url(key=site.access.key))
            server.run([listener])


def _listening(exposure: Exposure, may_move: bool) -> socket:
    """Listen on the port, or on any free one if another project's console has the default."""
    try:
        return listen(exposure)
    except Refused as refusal:
        if may_move:
            return listen(Exposure(exposure.host, 0))
        raise Refused(refusal.error, refusal.message.replace("--host or ", "")) from refusal


def _catch_up(app: App) -> None:
    """Index the runs while the person is still reading the inbox."""
    with suppress(StoreError):
        app.workspace.index.read(lambda _: None)
