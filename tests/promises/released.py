"""A released program, unpacked from git so that it can run beside the one under test."""

import io
import os
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.fixtures.project import ROOT

COMMITS = {"0.1.0": "f4067431364d5eb9fe338271f397a2a3d2ab1472"}
"""Each published release and its commit, oldest first. These are never recorded again."""

FIRST = next(iter(COMMITS))
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
IS_FINAL = "dev" not in VERSION


class Unavailable(Exception):
    """This checkout cannot give the release's source."""


@dataclass(frozen=True)
class Release:
    """`command` is the release's `waypost`, but only when it is run with `env`."""

    folder: Path
    python = (sys.executable, "-P")
    command = (*python, "-m", "waypost")

    @property
    def env(self):
        return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (self.folder, ROOT)))}

    def run(self, *arguments, **options):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, **options)


def unpack(version, folder):
    """Lay a release, or any commit, out as one `waypost` package, as installing it would."""
    commit, release = COMMITS.get(version, version), Release(Path(folder).resolve())
    project = tomllib.loads(_git("show", f"{commit}:pyproject.toml").decode())
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        with tarfile.open(fileobj=io.BytesIO(_git("archive", f"{commit}:{source}"))) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                path = release.folder.joinpath(*package.split("."), member.name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    ask = [*release.python, "-c", "import waypost.adapters.cli as cli; print(cli.__file__)"]
    imported = subprocess.check_output(ask, env=release.env, text=True).strip()
    assert Path(imported).is_relative_to(release.folder), f"{imported} is not the release's copy"
    return release


def _git(*arguments):
    try:
        done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    except FileNotFoundError:
        raise Unavailable("needs git, to unpack a released program") from None
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip()
        raise Unavailable(f"needs a clone that holds the release's commit ({why})")
    return done.stdout


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The first release."""
    if sys.version_info >= (3, 15):
        pytest.skip(f"{FIRST} cannot open a SQLite store on Python 3.15 or later")
    try:
        return unpack(FIRST, tmp_path_factory.mktemp("released"))
    except Unavailable as why:
        pytest.skip(str(why))
