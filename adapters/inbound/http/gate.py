"""The checks before a request reaches the protocol: its token, and the rate limit."""

from functools import cache, partial
from hashlib import sha256

from anyio import to_thread
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.diagnostics import logger
from waypost.adapters.inbound.http.rate import RateLimit
from waypost.adapters.inbound.http.refusals import refusal, unauthorized
from waypost.adapters.inbound.http.token_lookup import TokenLookup
from waypost.adapters.project import Project
from waypost.application.caller import Caller
from waypost.domain.core.errors import LimitExceeded, StoreError

CALLER = "waypost.app"
"""The key in a request's scope under which the gate stores its caller's view of the project."""

WRONG_TOKENS_PER_SECOND = 10
"""The limit for each address. Each wrong token costs a query, so past it the store is not asked."""


class Gate:
    def __init__(self, inner: ASGIApp, project: Project, shared: bool) -> None:
        self._inner = inner
        self._settings = project.settings
        self._tokens = project.store.tokens
        self._lookup = TokenLookup(self._tokens)
        self._shared = shared
        self._rate = RateLimit(project.settings.limits.calls_per_second)
        self._wrong_tokens = RateLimit(WRONG_TOKENS_PER_SECOND)
        self._admitted: dict[bytes | None, str] = {}
        """Actors by the hash of their token, so that someone else's wrong guesses do not lock them
        out."""
        self._warnings = RateLimit(1)  # a runaway client must not flood the log as well
        self._app_of = cache(partial(App, project))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = await self._admit(Request(scope))
        await respond(scope, receive, send)

    async def _admit(self, request: Request) -> ASGIApp:
        """Return the app that serves the request: the protocol, or a refusal."""
        scheme, _, rest = request.headers.get("authorization", "").partition(" ")
        secret = rest.strip() if scheme.lower() == "bearer" else None
        key = None if secret is None else sha256(secret.encode()).digest()
        address = request.client.host if request.client else ""
        actor = self._admitted.get(key)
        if actor is None and not self._wrong_tokens.has_room(address):
            too_many = "Too many requests without a valid token came from this address. "
            return refusal(429, too_many + _token_advice(None))
        if actor is not None and not self._rate.has_room(actor):
            return self._too_fast(actor)
        try:
            caller = await self._identify(secret)
        except StoreError as error:
            logger().error("store unavailable", message=error.message)
            return refusal(503, "The server cannot reach its store. Try again shortly.")
        if caller is None:
            self._admitted.pop(key, None)
            self._wrong_tokens.allows(address)
            if self._warnings.allows(""):
                logger().warning("no valid token", client=address)
            return unauthorized(_token_advice(secret), has_token=bool(secret))
        self._admitted[key] = caller.actor
        if not self._rate.allows(caller.actor):
            return self._too_fast(caller.actor)
        request.scope[CALLER] = self._app_of(caller)
        return self._inner

    def _too_fast(self, actor: str) -> ASGIApp:
        if self._warnings.allows(actor):
            logger().warning("rate exceeded", actor=actor)
        rate = LimitExceeded("calls_per_second", self._rate.per_second, "The rate of calls")
        return refusal(429, rate.message)

    async def _identify(self, secret: str | None) -> Caller | None:
        """Asks the store each time, so a new or revoked token counts at once on every replica."""
        if secret is not None:
            token = await self._lookup.find(secret)
            if token is None:
                return None
            return Caller(
                token.name,
                "mcp",
                own_runs_only=True,
                read_only=token.read_only,
                is_remote=self._shared,
            )
        if self._shared or await to_thread.run_sync(self._tokens.ever_issued):
            return None
        return Caller(self._settings.actor, "mcp", own_runs_only=True)


def _token_advice(secret: str | None) -> str:
    fault = "The token is revoked, or unknown to this server's store. " if secret else ""
    return f"{fault}Send 'Authorization: Bearer TOKEN', with a token from `waypost token add`."
