"""A consistent copy of a store, made while servers write to it."""

from typing import NamedTuple

from msgspec import Struct

from waypost.application.eventstore.chains import Tally
from waypost.application.eventstore.definitions import is_run
from waypost.application.eventstore.paging import Progress, pages, unwatched
from waypost.application.eventstore.ports import Keys, Recorder
from waypost.domain.core.events import RunErased
from waypost.domain.registry import topic_of

_ERASED = topic_of(RunErased)


class Archive(NamedTuple):
    """All that a store holds that cannot be computed again."""

    log: Recorder
    keys: Keys


class Copied(Struct, frozen=True):
    events: int
    runs: int
    keys: int
    checkpoint: str


def back_up(store: Archive, copy: Archive, progress: Progress = unwatched) -> Copied:
    """Copy the log as of one commit into an empty store, including any damaged rows."""
    until, keys = store.log.max_notification_id(), store.keys.all()
    tally, runs, erased = Tally(), set[str](), set[str]()
    for page in pages(store.log, 0, until, progress):
        copy.log.insert_events(page)
        tally.add(page)
        runs.update(row.originator_id for row in page if is_run(row.originator_id))
        erased.update(row.originator_id for row in page if row.topic == _ERASED)
    kept = sorted((keys.keys() & runs) - erased)
    for run_id in kept:
        copy.keys.add(run_id, keys[run_id])
    return Copied(tally.events, len(runs), len(kept), str(tally.checkpoint()))
