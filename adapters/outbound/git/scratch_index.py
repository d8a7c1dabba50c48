"""A temporary git index, in which trees are built without touching the user's index."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from waypost.adapters.files import work_folder
from waypost.adapters.outbound.git.program import Git, joined
from waypost.adapters.outbound.git.repository import Repository

THOROUGH = (
    "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default",
    "core.sparseCheckout=false", "core.splitIndex=false", "core.untrackedCache=false",
    "core.safecrlf=false", "index.skipHash=true",
)  # fmt: skip
"""Overrides for settings with which git could miss a change, refuse a file or write elsewhere."""


class ScratchIndex:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.git = Git(repository.root, THOROUGH, {"GIT_INDEX_FILE": str(path)})
        self._repository = repository
        self._path = path

    def copy_users(self) -> None:
        """Copy the user's index with its time, as git rereads files that are no older than it."""
        with suppress(FileNotFoundError), (self._repository.git_dir / "index").open("rb") as users:
            written = os.fstat(users.fileno()).st_mtime_ns
            self._path.write_bytes(users.read())
            os.utime(self._path, ns=(written, written))

    def remove(self, paths: Collection[bytes]) -> None:
        self._update(paths, "--force-remove", "--stdin")

    def enter(self, entries: Collection[bytes]) -> None:
        """Add entries written `MODE ID<tab>PATH`. They have no flags or times, so git reads the
        files."""
        self._update(entries, "--replace", "--index-info")

    def read_files(self, paths: Collection[bytes]) -> None:
        """Stage these paths as they are on disk. A missing one is removed from the index."""
        unreachable = {path for path in paths if is_beyond_link(self._repository.root, path)}
        self.remove(unreachable)
        left = [path for path in paths if path not in unreachable]
        self._update(left, "--add", "--remove", "--replace", "--stdin")

    def tree(self) -> str:
        return self.git.line("write-tree")

    def _update(self, items: Collection[bytes], *options: str) -> None:
        if items:
            self.git.run("update-index", "-z", *options, stdin=joined(items))


@contextmanager
def scratch_index(repository: Repository) -> Iterator[ScratchIndex]:
    """Yield an empty index. One left behind by a kill is removed when the next is made."""
    with work_folder(repository.git_dir) as work:
        yield ScratchIndex(repository, work / "index")


def is_beyond_link(root: Path, path: bytes) -> bool:
    folder = os.fsdecode(path.rpartition(b"/")[0])
    return bool(folder) and Path(os.path.realpath(root / folder)) != root / folder


def is_file(root: Path, path: bytes) -> bool:
    """Whether git would see a file here. A link is a file, and git follows none."""
    place = root / os.fsdecode(path)
    return not is_beyond_link(root, path) and (place.is_symlink() or place.is_file())
