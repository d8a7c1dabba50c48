"""The simulated game in a thread or as a process, and a project that is bridged to it."""

import subprocess
from contextlib import contextmanager
from threading import Thread
from time import monotonic, sleep

from tests.support import WAYPOST
from waypost.adapters.outbound.bridge.mailbox import Mailbox
from waypost.adapters.outbound.simulation.kitchen import Failed
from waypost.adapters.outbound.simulation.program import Manner, Simulation


def mailbox(folder):
    folder.mkdir(parents=True, exist_ok=True)
    names = ("manny_command.txt", "manny_response.json", "manny_state.json")
    return Mailbox(*(folder / name for name in names), nesting=64)


def wait_for(condition, seconds=60):
    deadline = monotonic() + seconds
    while not (found := condition()):
        assert monotonic() < deadline, "it never came true"
        sleep(0.005)
    return found


class Game:
    """The simulation, with more commands: `SAY` does nothing, `FAIL` fails, and `TRY n` fails
    until it has been sent n times. `published` is added to its state."""

    def __init__(self, folder):
        self.folder, self.box = folder, mailbox(folder)
        self.heard, self.published = [], {}
        self.simulation = Simulation(self.box, Manner(poll_ms=1), self.heard.append)
        self.manner, self.kitchen = self.simulation.manner, self.simulation.kitchen
        self.kitchen.commands |= {"SAY": lambda text: {"said": text}, "FAIL": self._fail}
        self.kitchen.commands["TRY"] = self._try
        own_state = self.kitchen.state
        self.kitchen.state = lambda: own_state() | self.published
        self._thread = None

    def start(self):
        self.simulation.stop.clear()
        self._thread = Thread(target=self.simulation.run, daemon=True)
        self._thread.start()

    def stop(self):
        self.simulation.stop.set()
        self._thread.join()

    def _fail(self, _):
        raise Failed("Told to fail.")

    def _try(self, times):
        return {} if self.heard.count(f"TRY {times}") >= int(times) else self._fail("")


class Bench:
    def __init__(self, place, game):
        self.place, self.game = place, game
        self.app = self.open()
        self.routines = self.app.routines

    def open(self, **settings):
        return self.place.open(bridge=str(self.game.folder), **settings)

    def define(self, *steps, name="chore", **keys):
        """A step given as text is a command with no other keys."""
        self.place.define(f"{name}.json", {"steps": [*map(step, steps)], **keys})

    def run(self, *steps, loop=None, config=None, **arguments):
        self.define(*steps, loop=loop, config=config)
        return self.routines.execute_routine("chore", **arguments)


def step(line, **keys):
    if isinstance(line, dict):
        return line
    action, _, args = line.partition(" ")
    return {"action": action, "args": args, **keys}


@contextmanager
def simulating(folder, *flags):
    """`waypost simulate` as a process. It gives a function that lists the commands taken."""
    journal = folder.with_name(f"{folder.name}.journal")
    command = [WAYPOST, "simulate", folder, *map(str, flags)]
    with (
        journal.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True) as process,
    ):
        try:
            assert "running" in process.stderr.readline()
            yield lambda: journal.read_text().splitlines()
        finally:
            process.kill()
