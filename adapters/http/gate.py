"""What a request passes before the protocol sees it: a token, a rate and a size."""

from functools import cache, partial

from anyio import to_thread
from mcp import types
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from waypost.adapters.bootstrap import App, Project
from waypost.adapters.diagnostics import logger
from waypost.adapters.http.rate import RateLimit
from waypost.application.caller import Caller
from waypost.domain.errors import LimitExceeded, StoreError

CALLER = "waypost.app"
"""The key of a request's scope under which the gate leaves its caller's view of the project."""

_HEADERS = {
    401: {"WWW-Authenticate": 'Bearer realm="waypost"'},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}


class Gate:
    def __init__(self, inner: ASGIApp, project: Project, shared: bool) -> None:
        self._inner = inner
        self._settings = project.settings
        self._tokens = project.store.tokens
        self._shared = shared
        self._rate = RateLimit(project.settings.limits.calls_per_second)
        self._app_of = cache(partial(App, project))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await to_thread.run_sync(self._identify, Headers(scope=scope))
        except StoreError as error:
            logger().error("store unavailable", message=error.message)
            refusal = _refusal(503, "The server cannot reach its store. Try again shortly.")
            return await refusal(scope, receive, send)
        actor = caller.actor if caller else ""
        if not self._rate.allows(actor):
            rate = LimitExceeded("calls_per_second", self._rate.per_second, "The rate of calls")
            return await _refusal(429, rate.message)(scope, receive, send)
        if caller is None:
            logger().warning("no valid token", client=(scope.get("client") or [None])[0])
            advice = "Send 'Authorization: Bearer TOKEN', with a token from `waypost token add`."
            return await _refusal(401, advice)(scope, receive, send)
        await self._inner({**scope, CALLER: self._app_of(caller)}, receive, send)
        return None

    def _identify(self, headers: Headers) -> Caller | None:
        """Asks the store each time, so a new or revoked token counts at once on every replica."""
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            token = self._tokens.find(secret.strip())
            if token is None:
                return None
            return Caller(token.name, "mcp", own_runs_only=True, read_only=token.read_only)
        if self._shared or self._tokens.ever_issued():
            return None
        return Caller(self._settings.actor, "mcp", own_runs_only=True)


def naming_the_size_limit(inner: ASGIApp, call_bytes: int) -> ASGIApp:
    """The SDK stops reading a body that is too large, but does not say what would fit."""
    refusal = _refusal(413, LimitExceeded("call_bytes", call_bytes, "The request's size").message)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        too_large = False

        async def forward(message: Message) -> None:
            nonlocal too_large
            too_large = too_large or message.get("status") == 413
            if not too_large:
                await send(message)

        await inner(scope, receive, forward)
        if too_large:
            await refusal(scope, receive, send)

    return app


def _refusal(status: int, message: str) -> JSONResponse:
    """A JSON-RPC error, which is the form that clients pass on to their user."""
    error = {"code": types.INVALID_REQUEST, "message": message}
    return JSONResponse(
        {"jsonrpc": "2.0", "id": None, "error": error}, status, _HEADERS.get(status)
    )
