"""Whether the store can be read. Anyone may ask, so callers share one query a second."""

from collections.abc import Callable
from math import inf
from time import monotonic

from anyio import Lock, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse

from waypost.adapters.inbound.diagnostics import logger
from waypost.domain.core.errors import StoreError

FRESH_SECONDS = 1


class Health:
    def __init__(self, query: Callable[[], object]) -> None:
        self._query = query
        self._lock = Lock()
        self._readable, self._asked = False, -inf

    async def answer(self, _: Request) -> JSONResponse:
        async with self._lock:
            if monotonic() - self._asked > FRESH_SECONDS:
                self._readable = await to_thread.run_sync(self._can_read)
                self._asked = monotonic()
        if self._readable:
            return JSONResponse({"status": "ok"})
        return JSONResponse({"status": "store unavailable"}, 503)

    def _can_read(self) -> bool:
        try:
            self._query()
        except StoreError as error:
            logger().error("store unavailable", message=error.message)
            return False
        return True
