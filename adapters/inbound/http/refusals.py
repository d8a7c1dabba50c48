"""Replies to rejected requests, which say what would work."""

from mcp import types
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waypost.domain.core.errors import LimitExceeded

_HEADERS = {429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}


def refusal(status: int, message: str) -> JSONResponse:
    """A JSON-RPC error, which is the form that clients pass on to their user."""
    code = types.INTERNAL_ERROR if status >= 500 else types.INVALID_REQUEST
    # MCP leaves the id out here, but the SDK's client then drops the message.
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return JSONResponse(body, status, _HEADERS.get(status))


def unauthorized(message: str, has_token: bool) -> JSONResponse:
    response = refusal(401, message)
    fault = ', error="invalid_token"' if has_token else ""
    response.headers["WWW-Authenticate"] = f'Bearer realm="waypost"{fault}'
    return response


class OriginCheck:
    """MCP requires 403 for a foreign origin, whatever else is wrong with the request.

    It also keeps a web page from using up the wrong tokens that its browser's address is allowed.
    """

    def __init__(self, inner: ASGIApp, origins: list[str]) -> None:
        self._inner = inner
        settings = TransportSecuritySettings(allowed_origins=origins, validate_host=False)
        self._validate = TransportSecurityMiddleware(settings).validate_request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = await self._validate(Request(scope)) or self._inner
        await respond(scope, receive, send)


class Explaining:
    """The SDK checks a request's origin, size and host, but answers with three or four words."""

    def __init__(self, inner: ASGIApp, call_bytes: int) -> None:
        self._inner = inner
        unknown = "header is not an allowed host. Start the server with --allowed-host NAME for it."
        self._messages = {
            403: f"The request's Origin {unknown}",
            413: LimitExceeded("call_bytes", call_bytes, "The request's size").message,
            421: f"The request's Host {unknown}",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = 0

        async def forward(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if status not in self._messages:
                await send(message)

        await self._inner(scope, receive, forward)
        if status in self._messages:
            await refusal(status, self._messages[status])(scope, receive, send)
