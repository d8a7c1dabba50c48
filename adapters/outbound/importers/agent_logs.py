"""Finding one project's sessions where each coding agent keeps its own."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from waypost.adapters.outbound.importers.source import PIECE, dig, text_at


class Logs(NamedTuple):
    client: str
    folder: Path
    files: list[Path]


def find_logs(project: Path) -> list[Logs]:
    """Find the project's sessions, which are those that started in its folder or below."""
    home = Path.home()

    def under(variable: str, usual: Path) -> Path:
        return Path(os.environ.get(variable) or usual)

    clients: list[tuple[str, Path, Callable[[Path, Path], Iterator[Path]]]] = [
        ("Claude Code", under("CLAUDE_CONFIG_DIR", home / ".claude") / "projects", _claude),
        ("Codex", under("CODEX_HOME", home / ".codex"), _codex),
        ("Gemini CLI", under("GEMINI_CLI_HOME", home) / ".gemini/tmp", _gemini),
        ("opencode", under("XDG_DATA_HOME", home / ".local/share") / "opencode", _opencode),
        ("Cursor", home / ".cursor/projects", _cursor),
    ]
    return [Logs(name, folder, sorted(find(folder, project))) for name, folder, find in clients]


def _claude(folder: Path, project: Path) -> Iterator[Path]:
    """Find Claude Code's sessions. `/a/b-c` and `/a/b/c` share a folder, so `cwd` decides."""
    for own in folder.glob("*"):
        is_exact = own.name == _dashed(project)
        if own.name.startswith(_dashed(project)[:200]):
            for file in own.glob("*.jsonl"):
                began_in = _first(file, "cwd")
                if _is_within(began_in, project) if began_in else is_exact:
                    yield file
                    yield from (file.with_suffix("") / "subagents").rglob("*.jsonl")


def _codex(folder: Path, project: Path) -> Iterator[Path]:
    for part in ("sessions", "archived_sessions"):
        for file in (folder / part).rglob("rollout-*.jsonl"):
            if _is_within(_first(file, "payload", "cwd"), project):
                yield file


def _gemini(folder: Path, project: Path) -> Iterator[Path]:
    """Find Gemini CLI's sessions. Older versions hash the project's path, and newer ones list
    it."""
    hashed = sha256(os.fsencode(project)).hexdigest()
    roots: dict[str, str] = {}
    with suppress(OSError, ValueError, AttributeError, LookupError, TypeError, RecursionError):
        listed = json.loads((folder.parent / "projects.json").read_bytes())["projects"]
        roots = {str(name): path for path, name in listed.items()}
    for own in folder.glob("*"):
        with suppress(OSError, ValueError):
            roots[own.name] = (own / ".project_root").read_text("utf-8").strip()
        is_ours = own.name == hashed or _is_within(roots.get(own.name, ""), project)
        for file in (own / "chats").rglob("*.json*"):
            if file.suffix in (".json", ".jsonl") and (
                is_ours or (own.name not in roots and _first(file, "projectHash") == hashed)
            ):
                yield file


def _opencode(folder: Path, project: Path) -> Iterator[Path]:
    """Find opencode's database. It has every project's sessions, and its reader filters them."""
    return folder.glob("opencode*.db")


def _cursor(folder: Path, project: Path) -> Iterator[Path]:
    return (folder / _dashed(project).strip("-") / "agent-transcripts").rglob("*.jsonl")


def _dashed(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def _is_within(folder: str, project: Path) -> bool:
    with suppress(OSError, ValueError):
        return Path(folder).is_absolute() and Path(folder).resolve().is_relative_to(project)
    return False


def _first(file: Path, *keys: str) -> str:
    """The first value under some keys in a file's opening lines."""
    with suppress(OSError), file.open("rb") as lines:
        for line in islice(iter(lambda: lines.readline(PIECE), b""), 50):
            with suppress(ValueError, RecursionError):
                record: Any = json.loads(line)
                if dig(record, *keys):
                    return text_at(record, *keys)
    return ""
