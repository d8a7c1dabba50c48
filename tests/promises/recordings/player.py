"""Makes a scenario's calls, which are data, through waypost's public interfaces."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from unittest.mock import patch

import waypost
from tests.fixtures.git import Repo
from tests.fixtures.servers import until
from tests.promises.recordings.command_line import run_json
from tests.promises.recordings.game import Game
from tests.promises.recordings.internals import stop_waiting_for_checks
from tests.promises.recordings.replies import normalise, plain, refusal

DEFINITIONS = ".waypost/definitions"
GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DEFAULT_HASH": "sha1"} | {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (
        ("NAME", "Test"),
        ("EMAIL", "test@example.com"),
        ("DATE", "1700000000 +0000"),
    )
}
"""The same files then make the same commit on every machine."""


class Failing(waypost.ScriptedProvider):
    def __init__(self, replies, usd):
        super().__init__(replies)
        self._paid = waypost.Usage(cost_usd=usd)

    async def call(self, *arguments):
        try:
            return await super().call(*arguments)
        except waypost.ProviderError:
            raise waypost.ProviderError("The reply was cut off.", usage=self._paid) from None


class Player(ExitStack):
    """A call's name is a method of an open app, such as `runs.status`, or one of this class.

    If `resumed`, the scenario's runs are in the store, and it starts with no definition files.
    """

    def __init__(self, scenario, folder, store, resumed=False):
        super().__init__()
        self.folder = folder.resolve() / scenario["name"]
        self.run_ids = list(scenario["run_ids"] if resumed else ())
        self.tickets = list(scenario.get("tickets", ()) if resumed else ())
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        own = {"PATH": path, "GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
        self.enter_context(patch.dict(os.environ, GIT | own))
        (self.folder / DEFINITIONS).mkdir(parents=True)
        self._files = scenario["files"]
        self.write_files(definitions=not resumed)
        self._settings = scenario["settings"] | {"project": self.folder, "store": store}
        self._flags = [f"--{key}={self._settings[key]}" for key in ("project", "store", "actor")]
        if bridge := self._settings.get("bridge"):
            self._game = self.enter_context(Game(self.folder / bridge))
            self._settings["bridge"] = self._game.folder
        self.callback(self.remove, "hold")
        self._app = waypost.open(**self._settings)
        self.callback(lambda: self._app.close())

    def call(self, name, arguments):
        """The reply or the refusal as JSON data."""
        text = self.real(json.dumps(arguments))
        method = attrgetter(name)(self if hasattr(Player, name) else self._app)
        try:
            return plain(method(**json.loads(text)))
        except waypost.WaypostError as error:
            return refusal(error)

    def real(self, text):
        """`<run 1>` is the first run's id, and `<ticket 1>` is the first ticket."""
        known = {"run": self.run_ids, "ticket": self.tickets}
        return re.sub(r"<(run|ticket) (\d+)>", lambda n: known[n[1]][int(n[2]) - 1], text)

    def normalise(self, reply):
        return normalise(reply, self.run_ids, self.tickets, self.folder)

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, "utf-8")

    def write_files(self, definitions=True):
        for path, text in self._files.items():
            if definitions or not path.startswith(DEFINITIONS):
                self.write(path, text)

    def read(self, path):
        return json.loads((self.folder / path).read_text("utf-8"))

    def remove(self, path):
        (self.folder / path).unlink(missing_ok=True)

    def commit(self, files=None):
        """The first commit makes the repository."""
        Repo.create(self.folder).commit({".git/info/exclude": "parsed.cache"} | (files or {}))

    def restart(self, **settings):
        self._app.close()
        self._app = waypost.open(**self._settings | settings)

    def pause(self, seconds):
        time.sleep(seconds)

    def await_event(self, run_id, type):
        until(lambda: any(each.type == type for each in self._app.workspace.runs.events(run_id)))

    def hold_checks(self):
        """From now on a check's command does not end, and no call waits for it."""
        self.write("hold", "")
        stop_waiting_for_checks(self._app)

    def answer(self, run_id, step=None, **arguments):
        return self._app.approvals.answer(self._app.approvals.pending(run_id, step), **arguments)

    def give(self, item):
        self._game.give(item)

    def execute_routine(self, **arguments):
        with self._game.busy:
            self._game.cancelled.clear()
        return self._app.routines.execute_routine(**arguments, cancelled=self._game.cancelled)

    def engine(self, catalog, replies, task="", run_id=None, fails_at_usd=None):
        """With `fails_at_usd`, the model takes one more turn, which is paid for and fails."""
        engine = waypost.Engine(catalog, **self._settings)
        engine.register_tool("add", lambda a, b: a + b, "Add two numbers.")
        model = (
            Failing(replies, fails_at_usd) if fails_at_usd else waypost.ScriptedProvider(replies)
        )
        start, subject = (engine.resume, run_id) if run_id else (engine.run, task)
        return asyncio.run(start(subject, model, max_turns=len(replies) + bool(fails_at_usd)))

    def cli(self, words):
        code, documents = run_json(self.folder, *words, *self._flags)
        return {"exit_code": code, "documents": documents}

    def hook(self, event):
        """A process of its own, since the hook ends the one that it runs in."""
        command = [sys.executable, "-P", "-m", "waypost", "hook", *self._flags]
        done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
        answer = json.loads(done.stdout or "null")
        return {"exit_code": done.returncode, "answer": answer, "stderr": done.stderr}
