"""A playbook's Markdown prompts, which live in `mini-prompts/` beside or above its file."""

import re
from functools import cached_property
from pathlib import Path

from waypost.adapters.outbound.formats.playbooks.shapes import FrontMatter
from waypost.adapters.outbound.formats.sources import Sources, is_inside

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n((?:[ \t]*+(?:#[^\n]*)?\n)*+[\w-]+[ \t]*:.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL
)
"""The first line after any comments must be a key, since `---` can also be a horizontal rule."""


class MiniPrompts:
    def __init__(self, playbook: Path, sources: Sources) -> None:
        self._playbook = playbook
        self._sources = sources
        self._read: dict[Path, tuple[str, FrontMatter]] = {}

    def find(self, reference: str, step_id: str) -> Path | None:
        """Find the file that `reference` names, or one named after the step, inside the folder
        only."""
        if self._folder is None:
            return None
        stem = reference.replace("\\", "/").removesuffix(".md")
        named = self._folder / f"{stem}.md"
        if reference and is_inside(named, self._folder) and self._sources.is_file(named):
            return named
        return self._by_stem.get(step_id)

    def read(self, path: Path) -> tuple[str, FrontMatter]:
        if path not in self._read:
            self._read[path] = self._parse(path)
        return self._read[path]

    def _parse(self, path: Path) -> tuple[str, FrontMatter]:
        text = self._sources.text(path)
        front = _FRONT_MATTER.match(text)
        if front is None:
            return text.strip(), FrontMatter()
        document = self._sources.document(path, front[1].encode(), offset=1)
        return text[front.end() :].strip(), document.parse(FrontMatter)

    @cached_property
    def _folder(self) -> Path | None:
        folders = [parent / "mini-prompts" for parent in list(self._playbook.parents)[:3]]
        return next((folder for folder in folders if self._sources.is_dir(folder)), None)

    @cached_property
    def _by_stem(self) -> dict[str, Path]:
        assert self._folder is not None
        files = reversed(self._sources.tree(self._folder, ".md"))
        return {path.stem: path for path in files if is_inside(path, self._folder)}
