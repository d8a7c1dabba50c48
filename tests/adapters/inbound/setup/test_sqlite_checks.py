import sqlite3
import sys

import psutil
import pytest

from waypost.adapters.inbound.setup.doctor import examine


def warnings(place, **flags):
    checks = examine({"project": str(place.folder), **flags}, ["cursor"])
    return [check.message for check in checks if check.subject == "SQLite"]


@pytest.mark.parametrize(
    ("version", "warned"),
    [
        *[(old, True) for old in [(3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]],
        *[(fixed, False) for fixed in [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 53, 0)]],
    ],
)
def test_doctor_warns_of_a_sqlite_that_can_corrupt_its_wal(place, monkeypatch, version, warned):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    assert any("checkpoint" in message for message in warnings(place)) == warned


@pytest.mark.skipif(sys.platform != "linux", reason="writes a table of mounts as Linux does")
@pytest.mark.parametrize(("store", "warned"), [("a.db", True), ("disk/a.db", False)])
def test_doctor_warns_of_a_store_on_a_network_drive(place, tmp_path, monkeypatch, store, warned):
    mounts = [
        ("/", "ext4"),
        (place.folder, "autofs"),
        (place.folder, "nfs4"),
        (place.folder / "disk", "xfs"),
    ]
    (tmp_path / "self").mkdir()
    (tmp_path / "self/mounts").write_text("".join(f"x {at} {kind} rw 0 0\n" for at, kind in mounts))
    monkeypatch.setattr(psutil, "PROCFS_PATH", str(tmp_path))
    found = warnings(place, store=str(place.folder / store))
    assert any("nfs4" in message for message in found) == warned
