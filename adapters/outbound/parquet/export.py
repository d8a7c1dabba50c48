"""An export as a folder of Parquet files. None is replaced until all are whole and on disk."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import pyarrow.parquet as pq
from filelock import FileLock
from msgspec import Struct
from pyarrow import ArrowInvalid

from waypost.adapters.outbound.parquet.swap import replacing_all
from waypost.adapters.outbound.parquet.writer import TableWriter
from waypost.application.analytics.export.rows import SCHEMA_VERSION, TABLES
from waypost.application.analytics.export.tables import Export
from waypost.application.eventstore.paging import Progress, unwatched
from waypost.application.runs.selection import data_of, data_with_values
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Refused, WaypostError

LOCK = ".waypost-lock"
FILES = {table: f"{table}.parquet" for table in TABLES}


class Exported(Struct, frozen=True):
    schema_version: int
    since: int
    position: int
    rows: dict[str, int]
    warnings: list[str]


def export(
    workspace: Workspace,
    folder: Path,
    since: int = 0,
    include_values: bool = False,
    progress: Progress = unwatched,
) -> Exported:
    data = data_with_values(workspace.keys) if include_values else data_of
    tables = Export(workspace, since, data)
    if not tables.position and (folder / FILES["events"]).exists():
        message = f"The store is empty or does not exist, so {folder} was kept. Check --project."
        raise Refused("Nothing to export", message)
    metadata = {
        "waypost.schema_version": str(SCHEMA_VERSION),
        "waypost.store": workspace.log.store_id,
        "waypost.since": str(since),
        "waypost.position": str(tables.position),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK), replacing_all(folder, FILES.values()) as drafts:
            if since:
                _keep_a_full_export(folder)
            rows = _write(tables, drafts, metadata, progress)
    except OSError as error:
        message = f"{folder} cannot be written: {error.strerror or error}."
        raise WaypostError("Export failed", message) from error
    return Exported(SCHEMA_VERSION, since, tables.position, rows, tables.warnings)


def _keep_a_full_export(folder: Path) -> None:
    try:
        metadata = pq.read_metadata(folder / FILES["events"]).metadata or {}
    except (FileNotFoundError, ArrowInvalid):
        return
    if metadata.get(b"waypost.since") == b"0":
        raise Refused(
            "Full export kept",
            f"{folder} holds a full export, which an increment would replace. "
            "Name another folder, or leave out --since.",
        )


def _write(
    tables: Export, drafts: dict[str, Path], metadata: dict[str, str], progress: Progress
) -> dict[str, int]:
    with ExitStack() as stack:
        files = {name: stack.enter_context(drafts[FILES[name]].open("wb")) for name in TABLES}
        writers = {
            name: stack.enter_context(closing(TableWriter(files[name], row, metadata)))
            for name, row in TABLES.items()
        }
        for name, rows in tables.batches(progress):
            writers[name].add(rows)
        for name, writer in writers.items():
            writer.flush()
            writer.close()
            files[name].flush()
            os.fsync(files[name].fileno())
    return {FILES[name]: writer.rows for name, writer in writers.items()}
