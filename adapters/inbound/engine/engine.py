"""Running a model through a catalog from Python."""

from collections.abc import Callable
from inspect import getdoc

from waypost.adapters.bootstrap import App, open_app
from waypost.adapters.inbound.engine.action_catalog import ActionCatalog
from waypost.adapters.settings import load_settings
from waypost.application.guidance.conversation import Conversation
from waypost.application.guidance.provider import Provider
from waypost.application.guidance.tools import Tool
from waypost.application.guidance.trace import Trace, trace_of
from waypost.domain.core.errors import InvalidInput
from waypost.domain.core.vocabulary import Mode


class Engine:
    """Runs a model through a catalog.

    `catalog` is built in Python, or is the name of one in the project. `settings` are those of
    `waypost.open`. `mode` can only tighten a mode that the project sets.
    """

    def __init__(
        self, catalog: ActionCatalog | str, *, mode: Mode | str | None = None, **settings: object
    ) -> None:
        self.catalog = catalog
        self._mode = mode
        self._settings = settings
        self._tools: dict[str, Tool] = {}

    def register_tool(self, name: str, func: Callable[..., object], description: str = "") -> None:
        """Offer a function, sync or async, which the model calls with keyword arguments."""
        if name.strip().lower() in ("", "none") or not callable(func):
            raise InvalidInput("Invalid tool", "A tool needs a function, and a name but 'none'.")
        self._tools[name.strip()] = Tool(name.strip(), func, description or getdoc(func) or "")

    async def run(self, task: str, llm: Provider, max_turns: int = 20) -> Trace:
        given = self.catalog
        own_mode = Mode(self._mode) if self._mode and self._mode in list(Mode) else None
        catalog = given if isinstance(given, str) else given.definition(own_mode)
        with self._open() as app:
            run_id = app.guidance.start(catalog, task, self._mode).run_id
            return await self._carry_on(app, run_id, llm, max_turns)

    async def resume(self, run_id: str, llm: Provider, max_turns: int = 20) -> Trace:
        """Continue a run that was interrupted or ran out of turns, for up to `max_turns` more."""
        with self._open() as app:
            return await self._carry_on(app, run_id, llm, max_turns)

    async def _carry_on(self, app: App, run_id: str, llm: Provider, max_turns: int) -> Trace:
        conversation = Conversation(app.workspace, app.guidance, run_id, self._tools)
        await conversation.carry_on(llm, max_turns)
        return trace_of(app.workspace, conversation.run_id)

    def _open(self) -> App:
        return open_app(load_settings(**self._settings), "api")
