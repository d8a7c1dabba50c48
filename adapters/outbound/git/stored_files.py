"""A revision's files as git stores them, unaffected by the checkout's filters and attributes."""

import os
import posixpath
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path, PurePosixPath

from msgspec import Struct

from waypost.adapters.outbound.git.program import failure, records, shown
from waypost.adapters.outbound.git.repository import Repository
from waypost.domain.core.errors import InvalidInput

_LINK, _PROGRAM = b"120000", b"100755"


class StoredFile(Struct, frozen=True):
    mode: bytes
    blob: str


def from_root(repository: Repository, path: str) -> str:
    inside = _inside(repository.prefix, path)
    if inside is None or "\0" in path:
        raise InvalidInput(
            "Path outside the repository",
            f"{path!r} is not a relative path within the repository at {shown(repository.root)}.",
        )
    return inside


def listed(repository: Repository, revision: str, paths: Collection[str]) -> dict[str, StoredFile]:
    """The files at or under these paths."""
    return _list(repository, revision, paths, "-r")


def export(repository: Repository, revision: str, paths: Collection[str], root: Path) -> None:
    """Write files under `root`. Links are made last, so that nothing is written through one."""
    files: dict[str, StoredFile] = {}
    links: dict[str, str] = {}
    asked: set[str] = set()
    wanted = set(paths)
    while wanted := wanted - asked:
        asked |= wanted
        above = {str(parent) for path in wanted for parent in PurePosixPath(path).parents[:-1]}
        on_the_way = _list(repository, revision, above)
        found = listed(repository, revision, wanted) | on_the_way
        files |= {path: file for path, file in found.items() if file.mode != _LINK}
        new = {path: file for path, file in found.items() if file.mode == _LINK}
        for path, content in _contents(repository, new):
            target = _inside(posixpath.dirname(path), os.fsdecode(content))
            if target and b"\0" not in content:
                links[path] = target
                wanted.add(target)
    for path, content in _contents(repository, files):
        _place(root, path).write_bytes(content)
        (root / path).chmod(0o755 if files[path].mode == _PROGRAM else 0o644)
    for place, target in [(_place(root, path), target) for path, target in links.items()]:
        place.symlink_to(root / target)


def _inside(start: str, path: str) -> str | None:
    joined = posixpath.normpath(posixpath.join(start, path))
    return None if joined.partition("/")[0] in ("", "..") else joined


def _place(root: Path, path: str) -> Path:
    if _inside("", path) != path:
        raise failure(f"The revision holds a file named {path!r}, which git would not check out.")
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    return root / path


def _list(
    repository: Repository, revision: str, paths: Collection[str], *options: str
) -> dict[str, StoredFile]:
    if not paths:
        return {}
    literal = [] if "." in paths else [f":(literal){path}" for path in paths]
    found = {}
    for record in records(repository.git.run("ls-tree", "-z", *options, revision, "--", *literal)):
        entry, _, path = record.partition(b"\t")
        mode, kind, blob = entry.split()
        if kind == b"blob":
            found[os.fsdecode(path)] = StoredFile(mode, blob.decode())
    return found


def _contents(repository: Repository, files: dict[str, StoredFile]) -> Iterator[tuple[str, bytes]]:
    if not files:
        return
    blobs = "".join(f"{file.blob}\n" for file in files.values())
    output = BytesIO(repository.git.run("cat-file", "--batch", stdin=blobs.encode()))
    for path in files:
        size = output.readline().split()[-1]
        if not size.isdigit():
            raise failure(f"The content of {shown(path)} is missing. `git fsck` shows more.")
        yield path, output.read(int(size))
        output.readline()
