"""Rebuilding, auditing and exporting a long log, beside the library's stock reader and mapper.

    uv run python -m tests.benchmarks.reading [--only rebuild] [EVENTS...]

Each job runs in a process of its own, which gives its peak memory (so this needs POSIX). Times
are CPU seconds, after imports. The stock reader gets pages of 1,000, not its default of 10, and
its events hold what ours do: the same fields, the hash, the command and the request id.

A second table divides a rebuild into its parts, to show what bounds it.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections import Counter
from dataclasses import make_dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from uuid import UUID

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import DomainEvent
from eventsourcing.system import NotificationLogReader

import waypost
from tests.benchmarks.measuring import ratio, show, spread
from tests.fixtures.project import Place
from tests.fixtures.stores import large
from waypost.adapters.outbound.parquet.export import export
from waypost.adapters.outbound.parquet.writer import TableWriter
from waypost.application.analytics.export.rows import EventRow
from waypost.application.analytics.export.tables import event_rows
from waypost.application.audit.service import audit, rebuild
from waypost.application.eventstore import codec
from waypost.application.eventstore.chains import Chains
from waypost.application.eventstore.paging import PAGE, pages
from waypost.application.eventstore.rebuild import Rebuild
from waypost.domain.registry import CORE_TOPICS

ENVELOPE = ("actor", "channel", "hash", "call", "request_id")
OWN = ("originator_id", "originator_version", "timestamp", *ENVELOPE)

for event in CORE_TOPICS.values():
    fields = [*ENVELOPE, *event.__struct_fields__]
    stock = make_dataclass(event.__name__, fields, bases=(DomainEvent,), frozen=True)
    stock.__module__ = "__main__"
    globals()[event.__name__] = stock


class Stock(Application):
    log_section_size = PAGE

    def __init__(self, folder):
        store = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": f"{folder}/peer.db"}
        super().__init__(store)

    def everything(self):
        for page in NotificationLogReader(self.notification_log, PAGE).select(start=1):
            for notification in page:
                yield notification.id, self.mapper.to_domain_event(notification)


def prepare(folder, events):
    with Place(folder) as place:
        workspace, peer = large(place, events).workspace, Stock(folder)
        for page in workspace.pages():
            same = [
                globals()[r.type](
                    originator_id=UUID(r.run_id[-16:] * 2),
                    originator_version=r.version,
                    timestamp=r.at,
                    actor=r.actor,
                    channel=r.channel,
                    hash=r.hash,
                    call=msgspec.json.decode(r.call) if r.call else None,
                    request_id=r.request_id,
                    **msgspec.json.decode(msgspec.json.encode(msgspec.structs.asdict(r.event))),
                )
                for r in map(codec.decode, page)
            ]
            peer.recorder.insert_events([peer.mapper.to_stored_event(e) for e in same])


def stock_read(folder, workspace):
    assert sum(1 for _ in Stock(folder).everything()) == workspace.log.max_notification_id()


def stock_to_parquet(folder, workspace):
    def batches():
        rows = []
        for position, e in Stock(folder).everything():
            data = json.dumps({k: v for k, v in vars(e).items() if k not in OWN})
            where = position, e.originator_id.hex, e.originator_version, type(e).__name__
            rows.append((*where, e.timestamp, e.actor, e.channel, data))
            if len(rows) == PAGE:
                yield rows
                rows = []
        yield rows

    write_events(folder, workspace, batches())


def events_to_parquet(folder, workspace):
    batches = (event_rows(map(codec.decode, page)) for page in pages(workspace.log))
    write_events(folder, workspace, batches)


def write_events(folder, workspace, batches):
    with (folder / "events.parquet").open("wb") as file:
        writer = TableWriter(file, EventRow, {})
        for rows in batches:
            writer.add(rows)
        writer.flush()
        writer.close()
    assert writer.rows == workspace.log.max_notification_id()


def full_audit(folder, workspace):
    assert audit(workspace).ok


JOBS = {
    "stock reader and mapper": stock_read,
    "rebuild all projections": lambda folder, workspace: rebuild(workspace),
    "stock reader into pyarrow": stock_to_parquet,
    "write events.parquet": events_to_parquet,
    "export all six files": lambda folder, workspace: export(workspace, folder / "export"),
    "audit": full_audit,
}
TARGETS = {
    "rebuild all projections": ("stock reader and mapper", 1.2),
    "write events.parquet": ("stock reader into pyarrow", 2),
}
ONLY = {"rebuild": ["stock reader and mapper", "rebuild all projections"]}


def parts_of_a_rebuild(workspace):
    """The same calls as a rebuild makes, with the CPU seconds of each kind added up."""
    seconds = Counter()

    def timed(part, work, *arguments):
        start = process_time()
        result = work(*arguments)
        seconds[part] += process_time() - start
        return result

    folds = {saved: Rebuild(saved.build) for saved in (workspace.overview, workspace.priors)}
    chains, log = Chains(workspace.log), pages(workspace.log)
    while page := timed("read rows", next, log, None):
        records = timed("decode", list, map(codec.decode, page))
        records = timed("check hashes", chains.verify, page, records)
        for saved, fold in folds.items():
            timed(f"fold the {saved.name}", fold.projection.fold, records)
            timed("encode and save", fold.reached, records)
    for saved, fold in folds.items():
        timed("encode and save", saved._replace, fold)
    return seconds


def run_job(name, folder):
    with waypost.open(folder) as app:
        start = process_time()
        JOBS[name](Path(folder), app.workspace)
        seconds = process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def spawn(*arguments):
    command = [sys.executable, "-m", __spec__.name, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(events, jobs):
    """Only the jobs that have a target are repeated, each straight after its baseline."""
    seconds, peaks = {name: [] for name in jobs}, {}
    paired = [name for job in jobs if job in TARGETS for name in (TARGETS[job][0], job)]
    with TemporaryDirectory() as folder:
        spawn("--prepare", folder, events)
        for name in [*jobs, *paired * (4 if events < 500_000 else 2)]:
            time, peak = map(float, spawn("--job", name, folder).split())
            seconds[name].append(time)
            peaks[name] = max(peak, peaks.get(name, 0))
        parts = json.loads(spawn("--parts", folder))
    rows = []
    for name, times in seconds.items():
        verdict = ""
        if name in TARGETS:
            baseline, target = TARGETS[name]
            speed = ratio(seconds[baseline], times)
            verdict = f"{speed:.2f}x, target {target}x: {'met' if speed >= target else 'MISSED'}"
        each = median(times) / events * 1e6
        rows.append([name, spread(times, ".2f"), f"{each:.1f}", f"{peaks[name]:.0f}", verdict])
    show(f"{events:,} events", ["Job", "Seconds", "us/event", "Peak MB", "Beside stock"], rows)
    stock = median(seconds["stock reader and mapper"])
    rows = [[part, f"{s / events * 1e6:.1f}", f"{s / stock:.0%}"] for part, s in parts.items()]
    show("The parts of one rebuild", ["Part", "us/event", "Of the stock reader's time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--only", choices=ONLY, help="run one comparison and nothing else")
    given = parser.parse_args()
    for events in given.events:
        measure(events, ONLY.get(given.only, list(JOBS)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--prepare", folder, events]:
            prepare(folder, int(events))
        case ["--job", name, folder]:
            run_job(name, folder)
        case ["--parts", folder]:
            with waypost.open(folder) as app:
                print(json.dumps(parts_of_a_rebuild(app.workspace)))
        case _:
            main()
