"""Freeze the checkout as the version in pyproject.toml: `python -m tests.promises.generator`."""

import os
import sys

from tests.promises import interface
from tests.promises.generator.freezing import freeze
from tests.promises.recordings.frozen import RELEASES, Frozen
from tests.promises.released import COMMITS, IS_FINAL, VERSION

if sys.argv[1:]:
    sys.exit(__doc__)
if VERSION in COMMITS or not IS_FINAL:
    sys.exit(f"{VERSION} is released already, or is no release. Set the version in pyproject.toml.")
for name in [name for name in os.environ if name.startswith(("WAYPOST_", "CLAUDE_"))]:
    del os.environ[name]
freeze(Frozen(RELEASES / VERSION))
interface.add_to_snapshot()
