"""Makes a scenario's calls, which are data, through waypost's public interfaces."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import ExitStack
from operator import attrgetter

import waypost
from tests.promises.recordings.command_line import run_json
from tests.promises.recordings.game import Game
from tests.promises.recordings.internals import stop_waiting_for_checks
from tests.promises.recordings.replies import normalise, plain, refusal

DEFINITIONS = ".waypost/definitions"


class Player(ExitStack):
    """A call's name is a method of an open app, such as `runs.status`, or one of this class.

    Given the `run_ids` of runs that are in the store, it resumes them with no definition files.
    """

    def __init__(self, scenario, folder, store, run_ids=()):
        super().__init__()
        self.folder, self.run_ids = folder.resolve() / scenario["name"], list(run_ids)
        (self.folder / DEFINITIONS).mkdir(parents=True)
        self._files = scenario["files"]
        self.write_files(definitions=not run_ids)
        self._settings = scenario["settings"] | {"project": self.folder, "store": store}
        self._flags = [f"--{key}={self._settings[key]}" for key in ("project", "store", "actor")]
        if bridge := self._settings.get("bridge"):
            self._game = self.enter_context(Game(self.folder / bridge))
            self._settings["bridge"] = self._game.folder
        self.callback(self.remove, "hold")
        self._app = waypost.open(**self._settings)
        self.callback(lambda: self._app.close())

    def call(self, name, arguments):
        """The reply or the refusal as JSON data. `<run 1>` in an argument is the first run's id."""
        text = re.sub(r"<run (\d+)>", lambda n: self.run_ids[int(n[1]) - 1], json.dumps(arguments))
        method = attrgetter(name)(self if hasattr(Player, name) else self._app)
        try:
            return plain(method(**json.loads(text)))
        except waypost.WaypostError as error:
            return refusal(error)

    def normalise(self, reply):
        return normalise(reply, self.run_ids, self.folder)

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

    def restart(self):
        self._app.close()
        self._app = waypost.open(**self._settings)

    def hold_checks(self):
        """From now on a check's command does not end, and no call waits for it."""
        self.write("hold", "")
        stop_waiting_for_checks(self._app)

    def answer(self, run_id, **arguments):
        return self._app.approvals.answer(self._app.approvals.pending(run_id), **arguments)

    def give(self, item):
        self._game.give(item)

    def execute_routine(self, **arguments):
        with self._game.busy:
            self._game.cancelled.clear()
        return self._app.routines.execute_routine(**arguments, cancelled=self._game.cancelled)

    def engine(self, catalog, replies, task="", run_id=None):
        engine = waypost.Engine(catalog, **self._settings)
        engine.register_tool("add", lambda a, b: a + b, "Add two numbers.")
        model = waypost.ScriptedProvider(replies)
        start, subject = (engine.resume, run_id) if run_id else (engine.run, task)
        return asyncio.run(start(subject, model, max_turns=len(replies)))

    def cli(self, words):
        code, documents = run_json(self.folder, *words, *self._flags)
        return {"exit_code": code, "documents": documents}

    def hook(self, event):
        """A process of its own, since the hook ends the one that it runs in."""
        command = [sys.executable, "-P", "-m", "waypost", "hook", *self._flags]
        done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
        answer = json.loads(done.stdout or "null")
        return {"exit_code": done.returncode, "answer": answer, "stderr": done.stderr}
