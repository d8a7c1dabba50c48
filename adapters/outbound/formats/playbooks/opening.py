"""Converting a file of any format to a playbook."""

from pathlib import Path

from waypost.adapters.outbound.formats.document import Document
from waypost.adapters.outbound.formats.playbooks.extending import extended, is_an_extension
from waypost.adapters.outbound.formats.playbooks.locating import Locator, Unusable
from waypost.adapters.outbound.formats.playbooks.recognition import is_playbook
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.translation.formats import translated
from waypost.domain.core.errors import LimitExceeded


def as_playbook(
    document: Document, sources: Sources, extensions: tuple[Path, ...] = ()
) -> Document | None:
    """`extensions` are the files that led here, each extending the next."""
    if is_an_extension(document):
        try:
            return extended(_base(document, sources, extensions), document)
        except Unusable as why:
            document.origin("extends").refuse(str(why))
    return translated(document, sources) or (document if is_playbook(document) else None)


def _base(extension: Document, sources: Sources, earlier: tuple[Path, ...]) -> Document:
    name, chain = str(extension.get("extends")).strip(), (*earlier, extension.path.resolve())
    path = Locator(sources).find(name, extension.path, but=extension.path)
    if path.resolve() in chain:
        names = " extends ".join(each.stem for each in (*chain, path))
        raise Unusable(f"`extends` makes a cycle: {names}.")
    if len(chain) > (most := sources.limits.uses_depth):
        raise Unusable(LimitExceeded("uses_depth", most, "The depth of `extends`").message)
    if name == extension.name and not earlier:
        sources.replaced.append(str(path))  # recorded even if this file turns out to be broken
    base = as_playbook(sources.document(path), sources, chain)
    if base is None:
        raise Unusable(f"'{name}' is no playbook, and only a playbook can be extended.")
    return base
