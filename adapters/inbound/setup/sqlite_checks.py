"""The two known ways in which SQLite itself can lose what it has acknowledged."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

import psutil

from waypost.adapters.inbound.setup.check import Check

_FIXED = (3, 51, 3)
_BACKPORTS = ((3, 44, 6), (3, 50, 7))
_NETWORK = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs", "sshfs", "rclone"),
    *("ceph", "glusterfs", "lustre", "gpfs", "s3fs", "gcsfuse", "9p", "vboxsf"),
}


def check_sqlite(store: Path) -> Iterator[Check]:
    version = sqlite3.sqlite_version_info
    if version < _FIXED and not any(
        fix[:2] == version[:2] and fix <= version for fix in _BACKPORTS
    ):
        yield Check(
            "warning",
            "SQLite",
            f"Version {'.'.join(map(str, version))} has a rare race between a checkpoint and a "
            "reset of the WAL, which can corrupt a store that two processes write at once.",
            "Use a Python with SQLite 3.51.3 or later, or PostgreSQL. Until then, keep backups.",
        )
    if drive := _network_drive(store.resolve()):
        yield Check(
            "warning",
            "SQLite",
            f"{store} is on a network file system ({drive}), where WAL mode does not work: "
            "the store can be corrupted.",
            "Set `store` to a file on a local disk, or to PostgreSQL.",
        )


def _network_drive(path: Path) -> str | None:
    if path.drive.startswith("\\\\"):
        return path.drive
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    # Of two mounts on one folder, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if mount and (
        mount.fstype.removeprefix("fuse.") in _NETWORK or "remote" in mount.opts.split(",")
    ):
        return f"{mount.fstype} at {mount.mountpoint}"
    return None
