"""Replacing several files of a folder in one step, though a rename can replace only one.

For an instant each file becomes a link through `current`, which leads to its old content. Turning
`current` to the new content then changes them all, and they become plain files again.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree

DRAFTS = ".waypost-drafts"


@contextmanager
def replacing_all(folder: Path, names: Collection[str]) -> Iterator[dict[str, Path]]:
    """Give a path to write to for each name. If all goes well, they take those names together."""
    work = folder / DRAFTS
    # Another suffix, so that no search for *.parquet finds half of a file.
    drafts = {name: work / "new" / f"{name}.draft" for name in names}
    _settle(folder, names)  # after a kill
    (work / "new").mkdir(parents=True)
    try:
        yield drafts
        with suppress(OSError):  # a file system without links gets only the renames
            _switch(folder, names)
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        _settle(folder, names)


def _switch(folder: Path, names: Collection[str]) -> None:
    work = folder / DRAFTS

    def point(link: Path, target: Path) -> None:
        (work / "link").symlink_to(target, target_is_directory=link.parent == work)
        (work / "link").replace(link)

    (work / "old").mkdir()
    point(work / "current", Path("old"))
    for name in names:
        if (folder / name).exists():
            (work / "old" / f"{name}.draft").hardlink_to((folder / name).resolve())
        point(folder / name, _through_current(name))
    point(work / "current", Path("new"))


def _settle(folder: Path, names: Collection[str]) -> None:
    """Put in the place of each link the file that it leads to, and only then drop the drafts."""
    for name in names:
        link = folder / name
        if link.is_symlink() and link.readlink() == _through_current(name):
            if link.exists():
                link.resolve().replace(link)
            else:
                link.unlink()
    rmtree(folder / DRAFTS, ignore_errors=True)


def _through_current(name: str) -> Path:
    return Path(DRAFTS, "current", f"{name}.draft")
