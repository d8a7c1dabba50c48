"""The files that a release is frozen in: its store, its checkpoint and its scenarios.

A scenario is a project of its own that shares the store. It has a `name`, `settings`, `files`,
the `calls` that made its runs, their `run_ids`, and the calls that `resumed` them later.
Most scenarios are one run.
"""

import json
import lzma
from dataclasses import dataclass
from pathlib import Path

RELEASES = Path(__file__).parent.parent / "releases"


@dataclass(frozen=True)
class Frozen:
    folder: Path

    @property
    def checkpoint(self):
        return (self.folder / "checkpoint.txt").read_text("utf-8").strip()

    def scenarios(self):
        return [json.loads(line) for line in self._read("scenarios.jsonl").splitlines()]

    def copy_store(self, path):
        path.write_bytes(self._read("store.db"))
        return path

    def save(self, store, checkpoint, scenarios):
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "checkpoint.txt").write_text(f"{checkpoint}\n", "utf-8")
        lines = "".join(f"{json.dumps(scenario)}\n" for scenario in scenarios)
        for name, content in (("store.db", store), ("scenarios.jsonl", lines.encode())):
            packed = lzma.compress(content, preset=8 | lzma.PRESET_EXTREME)
            (self.folder / f"{name}.xz").write_bytes(packed)

    def _read(self, name):
        return lzma.decompress((self.folder / f"{name}.xz").read_bytes())
