"""Adding to a store the events that it lacks, byte for byte and in the backup's order."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct, field

from waypost.application.audit.streams import LogProblem
from waypost.application.backups.backup import Archive
from waypost.application.eventstore import codec
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.definitions import DEFINITION_PREFIX, is_run
from waypost.application.eventstore.paging import (
    PAGE,
    PAGE_BYTES,
    Progress,
    pages,
    part,
    run_rows,
    unwatched,
)
from waypost.application.eventstore.ports import Conflict, Keys, Recorder, StoredEvent
from waypost.domain.core.events import RunErased, Unreadable


class Restored(Struct):
    runs: int = 0
    extended: int = 0
    """Runs that the store had, and that went further in the backup."""

    events: int = 0
    problems: list[LogProblem] = field(default_factory=list)


class Contents(Struct):
    """What one reading of a backup found."""

    until: int
    ends: dict[str, int] = field(default_factory=dict)
    """The last version of each stream."""

    erased: set[str] = field(default_factory=set)
    damaged: dict[str, int] = field(default_factory=dict)
    """For each damaged stream, the first version that is missing or changed."""


def restore(
    store: Archive, backups: Sequence[Archive], progress: Progress = unwatched
) -> list[Restored]:
    """Add what the store lacks. Every backup is read through before anything is written."""
    steps = 2 * len(backups)
    parts = [part(progress, n / steps, (n + 1) / steps) for n in range(steps)]
    surveys = [_survey(backup.log, parts[n]) for n, backup in enumerate(backups)]
    erased = set[str]().union(*[contents.erased for contents in surveys])
    results = []
    for n, (backup, contents) in enumerate(zip(backups, surveys, strict=True), len(backups)):
        restored = Restored()
        while True:
            with suppress(Conflict):  # a server wrote to one of the runs, so look again
                present_until, restored.problems = _compare(store.log, backup.log, contents)
                _carry_keys(store, backup.keys, contents.erased, erased, present_until)
                _add(store.log, backup.log, contents, present_until, restored, parts[n])
                break
        results.append(restored)
    return results


def _survey(log: Recorder, progress: Progress) -> Contents:
    contents, chains = Contents(log.max_notification_id()), Chains(log)
    for page in pages(log, 0, contents.until, progress):
        for record in chains.read(page):
            expected = contents.ends.get(record.run_id, 0) + 1
            if record.version != expected or type(record.event) is Unreadable:
                contents.damaged.setdefault(record.run_id, expected)
            elif type(record.event) is RunErased:
                contents.erased.add(record.run_id)
            contents.ends[record.run_id] = record.version
    return contents


def _compare(
    log: Recorder, backup: Recorder, contents: Contents
) -> tuple[dict[str, int], list[LogProblem]]:
    """How many events the store has of each stream that can be restored, and why others cannot."""
    present_until: dict[str, int] = {}
    problems: list[LogProblem] = []
    for run_id, end in contents.ends.items():
        if run_id in contents.damaged:
            message = "The backup's copy of the run is damaged, so it was not restored."
            problems.append(LogProblem(run_id, contents.damaged[run_id], message))
            continue
        last = log.last_event(run_id)
        # Two stores pin one definition at different times, so only its digest is the same.
        if last and not run_id.startswith(DEFINITION_PREFIX):
            pairs = zip(run_rows(log, run_id), run_rows(backup, run_id), strict=False)
            differing = (theirs for ours, theirs in pairs if _content(ours) != _content(theirs))
            if fork := next((row.originator_version for row in differing), None):
                problems.append(LogProblem(run_id, fork, _forked(run_id in contents.erased)))
                continue
        present_until[run_id] = min(last.originator_version, end) if last else 0
    return present_until, problems


def _carry_keys(
    store: Archive,
    keys: Keys,
    erased_here: set[str],
    erased: set[str],
    present_until: dict[str, int],
) -> None:
    """Copy or destroy keys before any events, so an interruption leaves no erased run readable."""
    present = store.keys.all().keys()
    for run_id in erased_here & present_until.keys() & present:
        store.keys.destroy(run_id)
    for run_id, key in keys.all().items():
        # A run that is already in the store gets no key. If it has none, its key was destroyed.
        if (
            present_until.get(run_id) == 0
            and run_id not in erased
            and store.keys.add(run_id, key) != key
        ):
            store.keys.destroy(run_id)  # left by a first turn that was refused
            store.keys.add(run_id, key)


def _add(
    log: Recorder,
    backup: Recorder,
    contents: Contents,
    present_until: dict[str, int],
    restored: Restored,
    progress: Progress,
) -> None:
    def commit(batch: list[StoredEvent]) -> None:
        if batch:
            log.insert_events(batch)
        restored.events += len(batch)
        for row in batch:
            run_id, version = row.originator_id, row.originator_version
            if version == present_until[run_id] + 1 and is_run(run_id):
                restored.runs += version == 1
                restored.extended += version > 1

    batch: list[StoredEvent] = []
    size = 0
    for page in pages(backup, 0, contents.until, progress):
        for row in page:
            if (
                row.originator_id in present_until
                and row.originator_version > present_until[row.originator_id]
            ):
                is_full = len(batch) >= PAGE or size >= PAGE_BYTES
                if is_full and codec.decode(row).call:  # never split a command
                    commit(batch)
                    batch, size = [], 0
                batch.append(row)
                size += len(row.state)
    commit(batch)


def _content(row: StoredEvent) -> tuple[int, str, bytes]:
    return row.originator_version, row.topic, row.state


def _forked(erased: bool) -> str:
    message = "The store and the backup differ from this event on. The store's run was kept."
    return message + " It was erased in the backup: `waypost erase` does so here." * erased
