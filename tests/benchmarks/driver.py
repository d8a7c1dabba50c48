"""200 `run` steps through `waypost run`, beside as many shell steps in Spec Kit.

uv run --with specify-cli python -m tests.benchmarks.driver [--steps 200] [--rounds 5]

Each time is of the whole command. Waypost syncs the start and the result of each step to disk.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed
from tests.fixtures.git import Repo
from tests.fixtures.project import WAYPOST, Place
from waypost.adapters.outbound.git.repository import NOBODY

FILES = 200
CASES = {
    "A plain folder": (False, "../done"),
    "A repository": (True, "../done"),
    "A repository that every step changes": (True, "done"),
}


def prepare(folder, steps, in_git, done):
    commands = {f"step-{n}": f"echo {n} >> {done}" for n in range(steps)}
    Place(folder).define("bench.yml", {"steps": [{"id": k, "run": c} for k, c in commands.items()]})
    workflow = {
        "schema_version": "1.0",
        "workflow": {"id": "bench", "name": "Bench", "version": "1.0.0"},
        "steps": [{"id": k, "type": "shell", "run": c} for k, c in commands.items()],
    }
    files = {f"src/{n // 20}/{n}.py": f"value = {n}\n" for n in range(FILES)}
    files |= {"bench.yml": json.dumps(workflow), ".specify/.gitignore": "*\n"}
    Repo.create(folder, files) if in_git else Repo(folder).write(files)


def seconds(folder, steps, done, *command):
    done.unlink(missing_ok=True)
    taken = timed(partial(subprocess.run, command, cwd=folder, check=True, capture_output=True))
    assert done.read_text().split() == list(map(str, range(steps)))
    return taken


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=5)
    given, rows = parser.parse_args(), []
    if not (specify := shutil.which("specify")):
        print("Skipped: Spec Kit is not installed. Add `--with specify-cli` to `uv run`.")
        return
    os.environ.update(NOBODY, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for case, (in_git, done) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            prepare(folder := Path(scratch, "project"), given.steps, in_git, done)
            measure = partial(partial, seconds, folder, given.steps, folder / done)
            peer, ours = in_turns(
                {
                    "Spec Kit": measure(specify, "workflow", "run", "./bench.yml"),
                    "waypost": measure(WAYPOST, "run", "bench"),
                },
                given.rounds,
            ).values()
            rows.append(
                [case, spread(peer, ".2f"), spread(ours, ".2f"), f"{ratio(ours, peer):.2f}"]
            )
    show(
        f"{given.steps} steps, {FILES} files, medians of {given.rounds}. The target is 1 time",
        ["Case", "Spec Kit, s", "waypost, s", "Times"],
        rows,
    )


if __name__ == "__main__":
    main()
