"""Makes one scenario's seeded choices, and keeps its calls with their replies."""

import json
import subprocess
from pathlib import Path
from random import Random

from tests.promises.recordings.player import DEFINITIONS, Player

ACTOR = "tester"
MODES = ("advise", "enforce", "observe")


class Recorder:
    """The seed is the scenario's name, so adding a scenario changes no other."""

    def __init__(self, scenario, part, folder, store):
        self.scenario, self.name, self.player = scenario, scenario["name"], None
        self.family, _, number = self.name.rpartition("-")
        self.number = int(number)
        self.random = Random(f"{self.name} {part}")
        self._part, self._places = part, (folder, store)
        self._calls = scenario[part]

    @classmethod
    def new(cls, family, number, folder, store):
        settings = {"actor": ACTOR, "mode": MODES[number % len(MODES)]}
        scenario = {"name": f"{family}-{number:03}", "settings": settings, "files": {}}
        return cls(scenario | {"calls": [], "resumed": []}, "calls", folder, store)

    @classmethod
    def resuming(cls, scenario, folder, store):
        recorder = cls(scenario, "resumed", folder, store)
        recorder.player = Player(scenario, folder, store, resumed=True)
        return recorder

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.player:
            self.player.close()

    def open(self, definitions, files=None, **settings):
        """Make the project. A file's content that is not text is written as JSON."""
        named = {f"{DEFINITIONS}/{path}": content for path, content in definitions.items()}
        for path, content in (named | (files or {})).items():
            text = content if isinstance(content, str) else json.dumps(content)
            self.scenario["files"][path] = text
        self.scenario["settings"] |= settings
        self.player = Player(self.scenario, *self._places)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, *choices):
        return [choice for choice in choices if self.chance(0.5)]

    def maybe(self, probability, **keys):
        return keys if self.chance(probability) else {}

    def call(self, name, /, **arguments):
        return self.glance(None, name, **arguments)

    def glance(self, keys, name, /, **arguments):
        """Keep only these keys of a reply, since others differ from one recording to the next."""
        reply = self.player.call(name, arguments)
        reply = self.player.normalise({key: reply[key] for key in keys} if keys else reply)
        self._calls.append({"call": name, "arguments": arguments, "reply": reply})
        return reply

    def change(self, name, /, **arguments):
        """A call that changes a run, and so sometimes has a request id."""
        request_id = f"{self.name}-{self._part}-{len(self._calls) + 1}"
        return self.call(name, **arguments, **self.maybe(0.3, request_id=request_id))

    def remember_files(self, folder="<project>"):
        """A function that makes another project a checkout of these files. It is for later."""
        folder = self.player.real(folder).replace("<project>", str(self.player.folder))
        listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        names = subprocess.check_output(listed, cwd=folder, text=True).split("\0")[:-1]
        files = {name: Path(folder, name).read_text("utf-8") for name in names}
        return lambda later: later.call("commit", files=files)

    def status(self, run_id):
        return self.call("runs.status", run_id=run_id)["runs"][0]

    def note_open_runs(self):
        """Learn the ids of this actor's runs that no reply has named. The call is not kept."""
        runs = self.player.call("runs.listing", {"open_only": True})["runs"]
        actor = self.scenario["settings"]["actor"]
        self.player.normalise([run["run_id"] for run in runs if run["actor"] == actor])

    def repeat_a_request(self, **other_arguments):
        """Send an earlier request again, with any of the other arguments that it takes."""
        if sent := [c for c in self.scenario["calls"] if "request_id" in c["arguments"]]:
            call = self.pick(*sent)
            arguments = {k: other_arguments.get(k, v) for k, v in call["arguments"].items()}
            self.call(call["call"], **arguments)

    def interrupt(self, run_id):
        """Do one of the things that can happen to a run of any kind."""
        match self.pick("repeat", "repeat", "reuse", "restart", "finish", "status", "replay"):
            case "repeat":
                self.repeat_a_request()
            case "reuse":
                self.repeat_a_request(note="Other", task="Other", commands=[{"type": "chitchat"}])
            case "restart":
                self.call("restart")
                self.repeat_a_request()
            case "finish":
                outcome = self.pick("success", "success", "failure", "abandoned", "triumph")
                self.change("runs.finish", run_id=run_id, outcome=outcome, reason="Enough")
            case "status":
                self.status(run_id)
            case "replay":
                self.call("runs.replay", run_id=run_id, to=self.random.randrange(8))

    def answer(self, run_id):
        """A person approves or rejects, through Python or the command line."""
        approved = self.chance(0.65)
        reason = "" if approved or self.chance(0.15) else "Not like this"
        if self.chance(0.8):
            self.call("approvals.pending", run_id=run_id)
            self.call("answer", run_id=run_id, approved=approved, reason=reason)
        else:
            verb = ["approve"] if approved else ["reject", "--reason", reason]
            self.call("cli", words=[*verb, run_id, "--yes"])
