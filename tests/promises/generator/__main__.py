"""Freeze a release: `python -m tests.promises.generator VERSION [FOLDER]`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.promises.recordings.frozen import RELEASES
from tests.promises.released import COMMITS, Unavailable, unpack

if len(sys.argv) not in (2, 3) or sys.argv[1] not in COMMITS:
    sys.exit(f"{__doc__} The versions are {', '.join(COMMITS)}.")
target = Path(sys.argv[2]) if sys.argv[2:] else RELEASES / sys.argv[1]
if target.exists():
    sys.exit(f"{target} exists, and a frozen release is never replaced. Name another folder.")
with TemporaryDirectory() as folder:
    try:
        release = unpack(sys.argv[1], folder)
    except Unavailable as why:
        sys.exit(f"Freezing {why}.")
    env = {k: v for k, v in release.env.items() if not k.startswith(("WAYPOST_", "CLAUDE_"))}
    command = [*release.python, "-m", "tests.promises.generator.freezing", target]
    sys.exit(subprocess.run(command, env=env).returncode)
