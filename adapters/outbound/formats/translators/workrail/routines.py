"""The other workflows that one names, found by their ids."""

from functools import cached_property
from pathlib import Path

from waypost.adapters.outbound.formats.document import Document, Place
from waypost.adapters.outbound.formats.playbooks.locating import files_under
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.adapters.outbound.formats.translation.formats import glance
from waypost.adapters.outbound.formats.translators.workrail.recognition import name_in
from waypost.domain.core.errors import LimitExceeded


class Routines:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def enter(self, ids: list[str], place: Place, files: tuple[Place, ...]) -> tuple[Place, ...]:
        """Return the chain of files that leads to the first of these workflows that exists."""
        found = next((self._by_id[each] for each in ids if each in self._by_id), None)
        if found is None:
            advice = (
                suggestion(ids[0], self._by_id) or " If it comes with WorkRail, copy its file here."
            )
            place.refuse(f"There is no workflow with the id '{ids[0][:200]}'.{advice}")
        if found.path in (each.document.path for each in files):
            place.refuse(f"'{ids[0]}' leads back to itself.")
        if len(files) > (most := self._draft.sources.limits.uses_depth):
            place.refuse(LimitExceeded("uses_depth", most, "The depth of workflows").message)
        return (*files, found.origin())

    @cached_property
    def _by_id(self) -> dict[str, Document]:
        """Index workflows by id. Those near this one come first, then the project's other
        definitions."""
        sources, own = self._draft.sources, self._draft.document.path
        home = next((each for each in own.parents[:4] if each.name == "workflows"), None)
        near = files_under(home, sources) if home else self._beside(own.parent)
        paths = [*near, *(path for root in sources.library for path in files_under(root, sources))]
        found: dict[str, Document] = {}
        for path in dict.fromkeys(path for path in paths if path.suffix.lower() == ".json"):
            if (document := glance(path, sources)) and name_in(document):
                found.setdefault(str(document.get("id")), document)
        return found

    def _beside(self, folder: Path) -> list[Path]:
        folders = (folder, folder / "routines", folder.parent / "routines")
        return [path for each in folders for path in self._draft.sources.entries(each)]
