"""Waypost keeps an agent on a process and keeps the record.

with waypost.open(project=".") as app:
    plan = app.playbooks.select("fix-a-bug", task="Login fails on Safari")
    print(app.playbooks.next_step(plan.run_id, current_step=0).step.prompt)
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike

    from waypost.adapters.bootstrap import App as App
    from waypost.adapters.llm.action_catalog import ActionCatalog as ActionCatalog
    from waypost.adapters.llm.api import ApiProvider as ApiProvider
    from waypost.adapters.llm.claude import ClaudeProvider as ClaudeProvider
    from waypost.adapters.llm.engine import Engine as Engine
    from waypost.adapters.llm.scripted import ScriptedProvider as ScriptedProvider
    from waypost.application.guidance.provider import Completion as Completion
    from waypost.application.guidance.provider import Provider as Provider
    from waypost.application.guidance.provider import ProviderError as ProviderError
    from waypost.application.guidance.provider import Usage as Usage
    from waypost.application.guidance.trace import Trace as Trace
    from waypost.domain.errors import DamagedRun as DamagedRun
    from waypost.domain.errors import Departure as Departure
    from waypost.domain.errors import InvalidInput as InvalidInput
    from waypost.domain.errors import LimitExceeded as LimitExceeded
    from waypost.domain.errors import NotFound as NotFound
    from waypost.domain.errors import Refused as Refused
    from waypost.domain.errors import StoreError as StoreError
    from waypost.domain.errors import WaypostError as WaypostError
    from waypost.domain.guided.catalog import ActionType as ActionType
    from waypost.domain.vocabulary import Mode as Mode

    Location = str | PathLike[str]

_HOMES = {
    "ActionCatalog": "adapters.llm.action_catalog",
    "ActionType": "domain.guided.catalog",
    "ApiProvider": "adapters.llm.api",
    "App": "adapters.bootstrap",
    "ClaudeProvider": "adapters.llm.claude",
    "Completion": "application.guidance.provider",
    "DamagedRun": "domain.errors",
    "Departure": "domain.errors",
    "Engine": "adapters.llm.engine",
    "InvalidInput": "domain.errors",
    "LimitExceeded": "domain.errors",
    "Mode": "domain.vocabulary",
    "NotFound": "domain.errors",
    "Provider": "application.guidance.provider",
    "ProviderError": "application.guidance.provider",
    "Refused": "domain.errors",
    "ScriptedProvider": "adapters.llm.scripted",
    "StoreError": "domain.errors",
    "Trace": "application.guidance.trace",
    "Usage": "application.guidance.provider",
    "WaypostError": "domain.errors",
}

__all__ = ["open", *_HOMES]


def open(
    project: Location | None = None,
    definitions: Sequence[Location] | Location | None = None,
    store: Location | None = None,
    **settings: object,
) -> App:
    """Open a project. Any other setting of `.waypost/config.toml` can be given by name."""
    from waypost.adapters.bootstrap import open_app
    from waypost.adapters.settings import load_settings

    given = load_settings(project=project, definitions=definitions, store=store, **settings)
    return open_app(given, "api")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'waypost' has no attribute '{name}'")
    return getattr(import_module(f"waypost.{_HOMES[name]}"), name)
