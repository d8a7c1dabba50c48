"""Requests that are turned away, answered with what would work."""

from mcp import types
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waypost.domain.core.errors import LimitExceeded

_HEADERS = {
    401: {"WWW-Authenticate": 'Bearer realm="waypost"'},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


def refusal(status: int, message: str) -> JSONResponse:
    """A JSON-RPC error, which is the form that clients pass on to their user."""
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse(
        {"jsonrpc": "2.0", "id": None, "error": error}, status, _HEADERS.get(status)
    )


def explaining(protocol: ASGIApp, call_bytes: int) -> ASGIApp:
    """The SDK checks a request's origin, size and host, but answers with three or four words."""
    unknown = "header is not an allowed host. Start the server with --allowed-host NAME for it."
    messages = {
        403: f"The request's Origin {unknown}",
        413: LimitExceeded("call_bytes", call_bytes, "The request's size").message,
        421: f"The request's Host {unknown}",
    }

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        status = 0

        async def forward(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if status not in messages:
                await send(message)

        await protocol(scope, receive, forward)
        if status in messages:
            await refusal(status, messages[status])(scope, receive, send)

    return app
