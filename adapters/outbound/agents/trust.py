"""Whether a client trusts a project, from the settings in the user's home."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from waypost.adapters.outbound.agents.config import Config, read_text


def _codex(project: Path) -> bool:
    """Whether Codex trusts the folder itself or, failing that, the root of its repository."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    roots = [folder for folder in (project, *project.parents) if (folder / ".git").exists()][:1]
    for folder in (project, *roots):
        if level := _table(home / "config.toml", "projects", str(folder)).get("trust_level"):
            return bool(level == "trusted")
    return False


def _gemini(project: Path) -> bool:
    """Whether Gemini CLI trusts the folder. The rule for the nearest folder decides."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    if _table(home / "settings.json", "security", "folderTrust").get("enabled") is False:
        return True
    rules = _table(home / "trustedFolders.json")
    for folder in sorted(rules, key=len, reverse=True):
        covered = Path(folder).parent if rules[folder] == "TRUST_PARENT" else Path(folder)
        with suppress(OSError, ValueError):  # a name that no folder can have
            if project.is_relative_to(covered.resolve()):
                return bool(rules[folder] != "DO_NOT_TRUST")
    return False


def _table(path: Path, *keys: str) -> dict[str, Any]:
    return Config(path, read_text(path)).table(*keys)


TRUSTS: dict[str, Callable[[Path], bool]] = {"codex": _codex, "gemini": _gemini}
"""For the clients whose trust can be read."""
