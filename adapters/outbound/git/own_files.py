"""The files that waypost writes as it works, which do not count as part of the code."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from waypost.adapters.outbound.git.repository import Repository

_ANYWHERE = (
    rb"\.waypost/(?:attestations|runs|leases|worktrees)/.+",
    rb"\.waypost/(?:events\.db(?:-wal|-shm|-journal|-leases/.+)?|parsed\.cache|[^/]+\.lock)",
    rb"\.waypost-[0-9a-f]{8}\.tmp/.+",
)
"""These match at any depth, since one repository may hold several projects."""

_BOT_STATE = rb"(?:[^/]+\.)?(?:workflow|behavior_action)_state\.json"
_BESIDE_STORE = rb"(?:-wal|-shm|-journal|\.lock|-leases/.+)?"
_ATTESTATION = re.compile(rb"(?:^|/)\.waypost/attestations/")


class OwnFiles:
    """The set of waypost's own files, as paths from the repository's root."""

    def __init__(self, repository: Repository, store: str | None) -> None:
        patterns = [rb"(?:.*/)?" + pattern for pattern in _ANYWHERE]
        patterns.append(re.escape(os.fsencode(repository.prefix)) + _BOT_STATE)
        hints = [b".waypost", b"_state.json"]
        if path := store_in(repository, store):
            hints.append(path)
            patterns.append(re.escape(path) + _BESIDE_STORE)
        self._pattern = re.compile(b"|".join(patterns), re.DOTALL)
        self._hints = hints

    def __contains__(self, path: bytes) -> bool:
        return bool(self._pattern.fullmatch(path))

    def among(self, listing: bytes) -> set[bytes]:
        """Return waypost's own files in the output of `ls-files -s -z` or `ls-tree -z`."""
        paths = (record.partition(b"\t")[2] for record in containing(listing, self._hints))
        return {path for path in paths if path in self}


def store_in(repository: Repository, store: str | None) -> bytes | None:
    """The store's path from the repository's root, if it is a file inside that."""
    if store and "://" not in store:
        place = Path(os.path.realpath(store))
        if place.is_relative_to(repository.root):
            return os.fsencode(place.relative_to(repository.root).as_posix())
    return None


def is_attestation(path: bytes) -> bool:
    return bool(_ATTESTATION.search(path))


def containing(listing: bytes, hints: Iterable[bytes]) -> Iterable[bytes]:
    """Yield the records that contain a hint. Splitting all 50,000 would take as long as git
    does."""
    for hint in hints:
        end = 0
        while (found := listing.find(hint, end)) >= 0:
            end = listing.index(b"\0", found)
            yield listing[listing.rfind(b"\0", 0, found) + 1 : end]
