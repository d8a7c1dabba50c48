"""What taking the tree of a large repository costs, beside `git status` there.

uv run python -m tests.benchmarks.trees [--files 50000] [--rounds 20]
"""

import argparse
import os
import tempfile
import time
from itertools import count

from tests.benchmarks.measuring import in_turns, ratio, show, spread, timed
from tests.fixtures.git import Repo
from waypost.adapters.outbound.git.repository import NOBODY
from waypost.adapters.outbound.git.trees import GitTrees

ATTESTATION = ".waypost/attestations/run.json"


def name(n):
    return f"packages/part-{n // 1000}/module-{n // 20}/file-{n}.py"


def measure(repo, rounds):
    """Each round has edits that git has never seen, so each tree is a new one."""
    edits, taken = count(), []

    def after_edits(work):
        text = f"edit = {next(edits)}\n"
        repo.write({name(n): f"{text}# {n}\n" for n in (1, 101, 201)} | {"src/new.py": text})
        return 1000 * timed(work)

    def snapshot():
        taken.append(GitTrees().snapshot(repo.folder).tree)

    samples = in_turns(
        {
            "status": lambda: after_edits(lambda: repo.git("status")),
            "snapshot": lambda: after_edits(snapshot),
        },
        rounds,
    )
    snapshot()
    differing = repo.git("diff", "--name-only", taken[-1], repo.committed_tree())
    assert len(set(taken)) > rounds and differing in ("", ATTESTATION)
    status, ours = samples.values()
    return [spread(status), spread(ours), f"{ratio(ours, status):.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=20)
    given = parser.parse_args()
    os.environ.update(NOBODY, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo.create(scratch)
        repo.git("config", "gc.auto", "0")
        repo.write({name(n): f"value = {n}\n" * 20 for n in range(given.files)})
        time.sleep(1)  # or git would read again the files that are as new as its index
        repo.commit()
        repo.git("gc", "-q")
        rows = [["Three edits and a new file", *measure(repo, given.rounds)]]
        repo.commit({ATTESTATION: "{}"})
        rows.append(["The same, with a committed attestation", *measure(repo, given.rounds)])
    show(
        f"{given.files:,} files, medians of {given.rounds}. The target is 3 times",
        ["Case", "git status, ms", "Taking the tree, ms", "Times"],
        rows,
    )


if __name__ == "__main__":
    main()
