"""A backup is a SQLite store in one file, whichever kind of store it was made from."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from waypost.adapters.bootstrap import App
from waypost.adapters.files import replacing
from waypost.adapters.outbound.store.opening import Store, open_sqlite
from waypost.adapters.outbound.store.sqlite.database import SqliteDatabase
from waypost.application.backups.backup import Archive, Copied, back_up
from waypost.application.backups.restore import Restored, restore
from waypost.application.eventstore.paging import Progress, unwatched
from waypost.domain.core.errors import InvalidInput, Refused, StoreError

_SQLITE = b"SQLite format 3\0"


def write_backup(app: App, path: Path, progress: Progress = unwatched) -> Copied:
    """Write the backup atomically. On failure, any existing file is kept."""
    store = app.project.store
    try:
        _refuse_to_lose(path, app)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path.resolve()) as draft, ExitStack() as cleanup:
            draft.touch(0o600)  # it will hold the keys to personal data
            copy = cleanup.enter_context(closing(open_sqlite(draft)))
            # With no write-ahead log the file stands alone, and reads from a read-only disk.
            assert isinstance(copy.database, SqliteDatabase)
            copy.database.stand_alone()  # `replacing` syncs it once, at the end
            copy.log.adopt_id(store.log.store_id)
            return back_up(_archive(store), _archive(copy), progress)
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}."
        raise StoreError("Backup failed", message) from error


def open_backup(path: Path) -> Store:
    if not path.is_file() or not path.stat().st_size:
        raise InvalidInput("Not a backup", f"{path} is missing or empty. Nothing was restored.")
    try:
        return open_sqlite(path)
    except StoreError as error:
        cause = f"{path} is no usable backup ({error.__cause__})." if error.__cause__ else error
        raise InvalidInput("Not a backup", f"{cause} Nothing was restored.") from error


def restore_backups(
    app: App, backups: Sequence[Store], progress: Progress = unwatched
) -> list[Restored]:
    """Restore backups. An empty store takes the first one's id, from which some run ids derive."""
    store = app.project.store
    if not store.log.max_notification_id():
        store.log.adopt_id(backups[0].log.store_id)
    return restore(_archive(store), [_archive(backup) for backup in backups], progress)


def _archive(store: Store) -> Archive:
    return Archive(store.log, store.keys)


def _refuse_to_lose(path: Path, app: App) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InvalidInput("Not a file", f"{path} is not a regular file. Name one to write.")
    if Path(f"{path}-wal").exists() or path.resolve() == Path(app.settings.store).resolve():
        raise Refused("Store in use", f"{path} is a store that is in use. Name another file.")
    with path.open("rb") as file:
        if file.read(len(_SQLITE)) not in (_SQLITE, b""):
            raise Refused("File exists", f"{path} is no backup, so it was not replaced.")
    if not app.workspace.log.max_notification_id():
        raise Refused(
            "Nothing to back up",
            f"The store is empty or does not exist, so {path} was kept. Check --project.",
        )
