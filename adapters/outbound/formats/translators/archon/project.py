"""The files around a workflow: its commands and scripts, other workflows, and the settings."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from waypost.adapters.outbound.formats.document import Document, Place, lookup
from waypost.adapters.outbound.formats.playbooks.locating import files_under
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import is_inside
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.adapters.outbound.formats.translation.formats import glance
from waypost.adapters.outbound.formats.translators.archon.recognition import name_in
from waypost.adapters.outbound.formats.walking import SUFFIXES
from waypost.adapters.outbound.git.revisions import GitRevisions
from waypost.domain.core.errors import WaypostError


class Project:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._sources = draft.sources
        self.root = draft.folder_with(".archon")
        self._home = self.root / ".archon"

    def file(self, kind: str, name: str, endings: tuple[str, ...], place: Place) -> Path:
        """Find one of the `commands` or `scripts`, in their folder or a direct subfolder."""
        folder = self._package(place.document.path) / kind
        folders = [folder, *filter(Path.is_dir, self._sources.entries(folder))]
        files = [f for each in folders for f in self._sources.entries(each) if f.suffix in endings]
        for file in files:
            if file.stem == name and is_inside(file, self.root) and self._sources.is_file(file):
                return file
        advice = suggestion(name, [file.stem for file in files]) or (
            " If it is in your home folder or comes with Archon, copy it there."
        )
        shown = folder.relative_to(self.root).as_posix()
        place.refuse(f"There is no {name[:200]}{' or '.join(endings)} in {shown}/.{advice}")

    def workflow(self, name: str, place: Place) -> Document:
        if name not in self._workflows:
            advice = suggestion(name, self._workflows)
            place.refuse(
                f"There is no Archon workflow named '{name[:200]}' that can be read.{advice}"
            )
        return self._draft.tidied(self._workflows[name])

    @cached_property
    def base_branch(self) -> str:
        if branch := lookup(self._setting("worktree"), "baseBranch"):
            return str(branch).strip()
        with suppress(WaypostError):
            ref = GitRevisions().default_branch(str(self._sources.checkout or self.root))
            return re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref)
        return "main"

    @cached_property
    def docs_folder(self) -> str:
        return str(lookup(self._setting("docs"), "path") or "docs/")

    def _setting(self, key: str) -> object:
        path = self._home / "config.yaml"
        return self._sources.document(path).get(key) if self._sources.is_file(path) else None

    def _package(self, workflow: Path) -> Path:
        """A workflow's folder of files. One alone in `workflows/PACK/NAME/` has them beside it."""
        folder = workflow.parent
        if folder.parent.parent != self._home / "workflows":
            return self._home
        is_alone = sum(each.suffix in SUFFIXES[:2] for each in self._sources.entries(folder)) == 1
        return folder if is_alone else self._home

    @cached_property
    def _workflows(self) -> dict[str, Document]:
        own, found = self._draft.document.path, dict[str, Document]()
        files = [*files_under(self._home / "workflows", self._sources)]
        if own not in files:
            files = [*self._sources.entries(own.parent), *files]
        for path in files:
            document = path.suffix.lower() in SUFFIXES[:2] and glance(path, self._sources)
            if document and (name := name_in(document)):
                found.setdefault(name, document)
        return found
