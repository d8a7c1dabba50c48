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
    from waypost.adapters.inbound.engine.action_catalog import ActionCatalog as ActionCatalog
    from waypost.adapters.inbound.engine.engine import Engine as Engine
    from waypost.adapters.outbound.llm.api import ApiProvider as ApiProvider
    from waypost.adapters.outbound.llm.claude import ClaudeProvider as ClaudeProvider
    from waypost.adapters.outbound.llm.scripted import ScriptedProvider as ScriptedProvider
    from waypost.application.guidance.provider import Completion as Completion
    from waypost.application.guidance.provider import Provider as Provider
    from waypost.application.guidance.provider import ProviderError as ProviderError
    from waypost.application.guidance.provider import Usage as Usage
    from waypost.application.guidance.trace import Trace as Trace
    from waypost.domain.core.errors import DamagedRun as DamagedRun
    from waypost.domain.core.errors import Departure as Departure
    from waypost.domain.core.errors import InvalidInput as InvalidInput
    from waypost.domain.core.errors import LimitExceeded as LimitExceeded
    from waypost.domain.core.errors import NotFound as NotFound
    from waypost.domain.core.errors import Refused as Refused
    from waypost.domain.core.errors import StoreError as StoreError
    from waypost.domain.core.errors import WaypostError as WaypostError
    from waypost.domain.core.vocabulary import Mode as Mode
    from waypost.domain.guided.catalog import ActionType as ActionType

    Location = str | PathLike[str]

_HOMES = {
    "ActionCatalog": "adapters.inbound.engine.action_catalog",
    "ActionType": "domain.guided.catalog",
    "ApiProvider": "adapters.outbound.llm.api",
    "App": "adapters.bootstrap",
    "ClaudeProvider": "adapters.outbound.llm.claude",
    "Completion": "application.guidance.provider",
    "DamagedRun": "domain.core.errors",
    "Departure": "domain.core.errors",
    "Engine": "adapters.inbound.engine.engine",
    "InvalidInput": "domain.core.errors",
    "LimitExceeded": "domain.core.errors",
    "Mode": "domain.core.vocabulary",
    "NotFound": "domain.core.errors",
    "Provider": "application.guidance.provider",
    "ProviderError": "application.guidance.provider",
    "Refused": "domain.core.errors",
    "ScriptedProvider": "adapters.outbound.llm.scripted",
    "StoreError": "domain.core.errors",
    "Trace": "application.guidance.trace",
    "Usage": "application.guidance.provider",
    "WaypostError": "domain.core.errors",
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
