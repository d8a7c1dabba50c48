"""An index of waypost's own, in which trees are built while the user's stays as it is."""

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
"""Under the user's values git could overlook a change, refuse a file or write beside the index."""


class ScratchIndex:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.git = Git(repository.root, THOROUGH, {"GIT_INDEX_FILE": str(path)})
        self._repository = repository
        self._path = path

    def copy_users(self) -> None:
        """Git reads again any file that is no older than its index, so the copy keeps its time."""
        with suppress(FileNotFoundError), (self._repository.git_dir / "index").open("rb") as users:
            written = os.fstat(users.fileno()).st_mtime_ns
            self._path.write_bytes(users.read())
            os.utime(self._path, ns=(written, written))

    def remove(self, paths: Collection[bytes]) -> None:
        self._update(paths, "--force-remove", "--stdin")

    def enter(self, entries: Collection[bytes]) -> None:
        """Each is `MODE ID<tab>PATH`. It has no flags or times, so git will read its file."""
        self._update(entries, "--replace", "--index-info")

    def read_files(self, paths: Collection[bytes]) -> None:
        """Take these as they are on disk. One that is not there is removed."""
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
    """It starts empty. One that a kill leaves behind is removed when the next is made."""
    with work_folder(repository.git_dir) as work:
        yield ScratchIndex(repository, work / "index")


def is_beyond_link(root: Path, path: bytes) -> bool:
    folder = os.fsdecode(path.rpartition(b"/")[0])
    return bool(folder) and Path(os.path.realpath(root / folder)) != root / folder


def is_file(root: Path, path: bytes) -> bool:
    """As git sees it: a link is a file, and nothing lies beyond one."""
    place = root / os.fsdecode(path)
    return not is_beyond_link(root, path) and (place.is_symlink() or place.is_file())
