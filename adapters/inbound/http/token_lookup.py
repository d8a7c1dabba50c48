"""Looking tokens up, with one query for the requests that arrive together."""

import asyncio

from anyio import to_thread

from waypost.adapters.outbound.store.tokens import SqlTokens, Token


class TokenLookup:
    """For one event loop. One query runs at a time, and the requests that wait share the next.

    A request joins only a query that has not begun, and no answer is kept. So a token that was
    added or revoked before the request came counts for it, on every replica.
    """

    def __init__(self, tokens: SqlTokens) -> None:
        self._tokens = tokens
        self._secrets: set[str] = set()
        self._next_query: asyncio.Task[dict[str, Token]] | None = None
        self._turn = asyncio.Lock()

    async def find(self, secret: str) -> Token | None:
        self._secrets.add(secret)
        self._next_query = self._next_query or asyncio.create_task(self._query())
        found = await asyncio.shield(self._next_query)  # from one request's cancellation
        return found.get(secret)

    async def _query(self) -> dict[str, Token]:
        async with self._turn:
            secrets, self._secrets, self._next_query = self._secrets, set(), None
            return await to_thread.run_sync(self._tokens.find_each, secrets)
