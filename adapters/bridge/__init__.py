"""The file bridge to a routine's program."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from waypost.adapters.bridge.exchange import FileBridge
from waypost.adapters.bridge.mailbox import Mailbox

if TYPE_CHECKING:
    from waypost.adapters.bootstrap import App, Project
    from waypost.adapters.settings import Settings
    from waypost.application.routines import Routines
    from waypost.application.routines.ports import Bridge
    from waypost.application.routines.runner import Runner

_RUNNERS: WeakKeyDictionary[Project, Runner] = WeakKeyDictionary()


def open_bridge(settings: Settings) -> Bridge | None:
    if not settings.bridge:
        return None
    return FileBridge(Mailbox.of(Path(settings.bridge), settings), settings.bridge_request_ids)


def wire_routines(app: App) -> Routines:
    from waypost.adapters.bridge.leases import FileLeases
    from waypost.adapters.definitions.routine_writing import RoutineWriter
    from waypost.application.routines import Routines
    from waypost.application.routines.runner import Runner

    project = app.project
    if project not in _RUNNERS:
        _RUNNERS[project] = Runner(app.workspace.runs, FileLeases(app.settings))
        project.closing.callback(_RUNNERS[project].close)
    files = RoutineWriter(app.settings.definitions)
    return Routines(app.workspace, app.caller, project.bridge, _RUNNERS[project], files)
