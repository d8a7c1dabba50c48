"""Which folders and files a search for definitions looks at, and the name that a path implies.

Paths are strings here, and no parser is imported, which keeps a scan quick.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".yml", ".yaml", ".json")
MARKDOWN = ".md"
ALL_SUFFIXES = (*SUFFIXES, MARKDOWN)
SOP = ".sop.md"
SKILL = "skill.md"
TASK = r"[ \t]*[-*+][ \t]+\[([ xX])\][ \t]+[*`]*(T(?:[0-9]+[a-z]?|XXX))\b[*`]*"
"""How a line of a task list starts."""
BOX = r"[ \t]*(?:[-*+]|[0-9]+[.)])[ \t]+\[([ xX])\][ \t]+(?=\S)"
"""How an item of a checklist starts. It has no id."""

NEVER_ENTERED = {"node_modules", "__pycache__", "site-packages", "venv"}
_TOOLS_FOLDERS = {".archon": ("workflows",), ".specify": ("templates", "workflows")}
"""Hidden folders that are entered, each with the only folders in it that hold processes."""
_SPEC_KITS_OWN = ("runs", "overlays", "steps")
_SIGNS_OF_A_PROJECT = {".git", ".waypost"}


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in NEVER_ENTERED


def walk(root: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Like `os.walk`, but sorted, and only into folders where a definition may be."""
    is_a_project = False
    for folder, folders, files in os.walk(root):
        is_a_project |= folder == root and not _SIGNS_OF_A_PROJECT.isdisjoint([*folders, *files])
        folders[:] = sorted(name for name in folders if _is_entered(folder, name))
        is_wide = is_a_project and folder != root
        if folder.endswith(tuple(os.sep + name for name in _TOOLS_FOLDERS)):
            files = []
        yield folder, folders, sorted(name for name in files if _is_opened(name, is_wide))


def may_be_a_process(path: str, most: int) -> bool:
    """False for Markdown that has neither the name of a process nor two tasks."""
    name = path.rpartition(os.sep)[2].lower()
    if not name.endswith(MARKDOWN) or name.endswith(SOP) or name == SKILL:
        return True
    item = BOX if _names_a_checklist(name) else TASK
    with suppress(OSError), open(path, "rb") as file:  # noqa: PTH123
        lines = re.findall(rb"(?:^|[\r\n]|\xef\xbb\xbf)" + item.encode(), file.read(most))
        return len(lines) > 1
    return False


def name_of(path: Path) -> str:
    """What a file's definition is called, unless the file itself says otherwise."""
    name = path.name.lower()
    is_a_features = name == "tasks.md" and "specs" in path.parts[:-2]
    if is_a_features or name == SKILL:
        return path.parent.name
    return path.name[: -len(SOP)] if name.endswith(SOP) else path.stem


def _is_entered(folder: str, name: str) -> bool:
    if only := _TOOLS_FOLDERS.get(folder.rpartition(os.sep)[2]):
        return name in only
    if folder.endswith(f".specify{os.sep}workflows") and name in _SPEC_KITS_OWN:
        return False
    return is_visible(name) or name in _TOOLS_FOLDERS


def _is_opened(name: str, is_wide: bool) -> bool:
    """Whether to read a file. In a whole project, Markdown needs a name that suggests a process."""
    lower = name.lower()
    if lower.endswith(MARKDOWN) and is_wide:
        is_a_list = "task" in lower or _names_a_checklist(lower)
        return is_visible(name) and (lower.endswith(SOP) or lower == SKILL or is_a_list)
    return is_visible(name) and lower.endswith(ALL_SUFFIXES)


def _names_a_checklist(name: str) -> bool:
    """Checkboxes are in all sorts of pages, so a search goes by the file's name."""
    return "checklist" in name and "template" not in name
