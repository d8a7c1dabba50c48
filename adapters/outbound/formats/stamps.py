"""Cheap detection of changes to files."""

import os

Stamp = tuple[int, int, int] | None
"""A path's size, time of modification and time of change. None if it does not exist."""


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path would double the cost of a scan
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def unchanged(stamps: dict[str, Stamp]) -> bool:
    return all(stamp(path) == then for path, then in stamps.items())
