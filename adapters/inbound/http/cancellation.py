"""Cancellation for clients of MCP revisions before 2026-07-28.

For them `notifications/cancelled` cancels a call and a dropped connection does not. Without
sessions, the SDK does the reverse: it serves each request alone, and ends it with its connection.
"""

from collections.abc import Hashable
from contextlib import suppress
from secrets import token_hex

import anyio
import msgspec
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER, REQUEST_CANCELLED
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waypost.adapters.inbound.http.gate import CALLER

Calls = dict[Hashable, list[anyio.Event]]
"""What cancels each call under way, by caller, session id and request id."""


class _Params(msgspec.Struct):
    request_id: int | str | None = msgspec.field(default=None, name="requestId")


class _Envelope(msgspec.Struct):
    method: str = ""
    id: int | str | None = None
    params: _Params | None = None


class Cancellation:
    def __init__(self, protocol: ASGIApp) -> None:
        self._protocol = protocol
        self._calls: Calls = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if headers.get(MCP_PROTOCOL_VERSION_HEADER) not in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            await self._protocol(scope, receive, send)
            return
        client = (scope[CALLER].caller.actor, headers.get(MCP_SESSION_ID_HEADER))
        request = _Request(self._calls, client, receive, send)
        try:
            await self._protocol(scope, request.receive, request.send)
            await request.end()
        finally:
            request.forget()


class _Request:
    """Sits between one request and the SDK, and reads the body as the SDK consumes it."""

    def __init__(self, calls: Calls, client: Hashable, receive: Receive, send: Send) -> None:
        self._calls, self._client = calls, client
        self._receive, self._send = receive, send
        self._body = bytearray()
        self._message = _Envelope()
        self._cancelled: anyio.Event | None = None
        self._started = self._ended = False

    async def receive(self) -> Message:
        if self._cancelled:
            await self._cancelled.wait()
            return {"type": "http.disconnect"}
        message = await self._receive()
        if message["type"] == "http.request":
            self._body += message.get("body", b"")
            if not message.get("more_body"):
                self._read()
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._started = True
            if self._message.method == "initialize":
                # Only a label, never stored: clients that share a token all count ids from 0.
                MutableHeaders(scope=message)[MCP_SESSION_ID_HEADER] = token_hex(16)
            elif self._message.method == "notifications/cancelled" and message["status"] == 202:
                self._cancel_other()
        else:
            self._ended = not message.get("more_body")
        await self._send(message)

    async def end(self) -> None:
        """Answer a cancelled call, since these revisions end a stream only with a response."""
        if self._ended or not (self._cancelled and self._cancelled.is_set()):
            return
        if not self._started:
            headers = [(b"content-type", b"text/event-stream")]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        error = {"code": REQUEST_CANCELLED, "message": "Request cancelled"}
        data = msgspec.json.encode({"jsonrpc": "2.0", "id": self._message.id, "error": error})
        await self._send({"type": "http.response.body", "body": b"data: %s\r\n\r\n" % data})

    def forget(self) -> None:
        if self._cancelled:
            key = (self._client, self._message.id)
            self._calls[key].remove(self._cancelled)
            if not self._calls[key]:
                del self._calls[key]

    def _read(self) -> None:
        with suppress(ValueError, RecursionError):  # the SDK says what is wrong with the body
            self._message = msgspec.json.decode(self._body, type=_Envelope)
        if self._message.method == "tools/call" and self._message.id is not None:
            self._cancelled = anyio.Event()
            self._calls.setdefault((self._client, self._message.id), []).append(self._cancelled)

    def _cancel_other(self) -> None:
        """Cancel the call that a notification names. If two match, neither is cancelled."""
        named = self._message.params and self._message.params.request_id
        match self._calls.get((self._client, named)):
            case [only]:
                only.set()
