"""Replacing several files of a folder atomically, although a rename can replace only one.

Each file briefly becomes a link through `current`, which points at its old content. Pointing
`current` at the new content then changes them all at once, and they become plain files again.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree

DRAFTS = ".waypost-drafts"


@contextmanager
def replacing_all(folder: Path, names: Collection[str]) -> Iterator[dict[str, Path]]:
    """Yield a draft path for each name. If the block succeeds, all replace their files together."""
    work = folder / DRAFTS
    # Another suffix, so that no search for *.parquet finds half of a file.
    drafts = {name: work / "new" / f"{name}.draft" for name in names}
    _settle(folder, names)  # clean up after a killed export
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
    """Replace each link with the file that it points at, and only then delete the drafts."""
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
