"""Keys that no type declares, found by using a project that holds the first frozen store."""

import asyncio
import os
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.fixtures.project import Place
from tests.promises.recordings.frozen import RELEASES, Frozen
from tests.promises.recordings.game import Game
from tests.promises.recordings.replies import plain
from tests.promises.released import FIRST
from tests.promises.snapshot import json_documents, mcp_replies, project
from tests.promises.snapshot.keys import keys


def keys_seen():
    with TemporaryDirectory() as folder, Place(f"{folder}/project") as place:
        outside = ("WAYPOST_", "CLAUDE_", "CODEX_")
        env = {key: value for key, value in os.environ.items() if not key.startswith(outside)}
        place.enter_context(patch.dict(os.environ, env | {"HOME": folder}, clear=True))
        place.enter_context(Game(place.folder / "game"))
        Frozen(RELEASES / FIRST).copy_store(place.store)
        project.define(place)
        app = place.open()
        runs = app.runs.listing(open_only=True).runs
        tools, resources = asyncio.run(mcp_replies.visit(place, runs))
        return {
            "python replies": set(_untyped_parts(app, runs)),
            "tool replies": tools,
            "resources": resources,
            "json documents": set(json_documents.visit(place, runs)),
            "export columns": set(json_documents.export_columns(place)),
        }


def _untyped_parts(app, runs):
    """Two replies hold plain dicts: a status's `details`, and a bot's `data`."""
    for run in runs:
        yield from keys("app.runs.status()", plain(app.runs.status(run.run_id)))
        if run.kind == "bot":
            yield from keys("app.bots.action()", plain(app.bots.action(run.definition)))
    for action in project.BOT_ACTIONS:
        yield from keys("app.bots.action()", plain(app.bots.action("BOT", "BEHAVIOR", action)))
