"""Waypost as a user installs it: with no extras, and far from the checkout.

By default this tries a wheel on this Python. `WAYPOST_TEST_PYTHONS="3.11 3.15"` tries a wheel and
the last commit's git URL on each of those, which may be versions or paths.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import httpx2
import pytest

from tests.fixtures.git import Repo
from tests.fixtures.project import ROOT
from tests.promises.released import VERSION

PYTHONS = os.environ.get("WAYPOST_TEST_PYTHONS", "").split()
PACKAGES = ("api", "application", "domain", "projections", "adapters")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tracked(*folders):
    names = Repo(ROOT).git("ls-files", "--cached", "--others", "--exclude-standard", *folders)
    return [name for name in names.splitlines() if (ROOT / name).exists()]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a source archive of a copy, so that nothing left in the checkout can help."""
    if not (shutil.which("uv") and (ROOT / ".git").exists()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs uv, and a git clone")
    copy = tmp_path_factory.mktemp("source")
    names = tracked("pyproject.toml", "README.md", *PACKAGES)
    Repo(copy).write({name: (ROOT / name).read_bytes() for name in names})
    run("uv", "build", "--python", sys.executable, cwd=copy)
    return next(copy.glob("dist/*.whl"))


@pytest.fixture
def git_url():
    return f"git+{ROOT.as_uri()}@{Repo(ROOT).git('rev-parse', 'HEAD')}"


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {f"waypost/{name.removeprefix('api/')}" for name in tracked(*PACKAGES)}


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git_url"] if PYTHONS else ["wheel"])
@pytest.mark.parametrize("python", PYTHONS or [pytest.param(sys.executable, id="this")])
def test_an_installed_waypost_runs_the_demo_and_the_console(request, tmp_path, python, source):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env |= {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    elsewhere, waypost = {"cwd": tmp_path, "env": env}, tmp_path / "bin" / "waypost"
    run("uv", "tool", "install", "--python", python, request.getfixturevalue(source), **elsewhere)
    env["PATH"] = os.defpath

    assert VERSION in run(waypost, "--version", **elsewhere)
    assert "The variant is better" in run(waypost, "demo", "--keep", "demo", **elsewhere)
    command = [waypost, "ui", "--no-open", "--port", "0", "--project", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **elsewhere) as console:
        try:
            pages = browse(console.stdout.readline().strip())
        finally:
            console.terminate()
    assert any("fix-a-bug" in page for page in pages.values())
    assert {"css", "js"} <= {path.rpartition(".")[2] for path in pages}


def browse(address):
    """The first page, and every page and file that it names."""
    with closing(httpx2.Client(follow_redirects=True, trust_env=False, timeout=60)) as client:
        first = client.get(address).raise_for_status()
        links = set(re.findall(r'(?:href|src)="(/[^"#?]*)', first.text))
        return {link: client.get(first.url.join(link)).raise_for_status().text for link in links}
