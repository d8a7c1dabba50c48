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
    from waypost.domain.errors import DamagedRun as DamagedRun
    from waypost.domain.errors import Departure as Departure
    from waypost.domain.errors import InvalidInput as InvalidInput
    from waypost.domain.errors import LimitExceeded as LimitExceeded
    from waypost.domain.errors import NotFound as NotFound
    from waypost.domain.errors import Refused as Refused
    from waypost.domain.errors import StoreError as StoreError
    from waypost.domain.errors import WaypostError as WaypostError
    from waypost.domain.vocabulary import Mode as Mode

    Location = str | PathLike[str]

_HOMES = {
    "App": "adapters.bootstrap",
    "DamagedRun": "domain.errors",
    "Departure": "domain.errors",
    "InvalidInput": "domain.errors",
    "LimitExceeded": "domain.errors",
    "Mode": "domain.vocabulary",
    "NotFound": "domain.errors",
    "Refused": "domain.errors",
    "StoreError": "domain.errors",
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
