"""Leases on runs, held as lock files. The system releases one when its process dies."""

from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from waypost.adapters.settings import Settings
from waypost.domain.core.errors import StoreError

PATIENCE_SECONDS = 0.5
"""How long to wait for a lease, since checking whether one is held briefly takes it."""


class FileLeases:
    def __init__(self, settings: Settings) -> None:
        remote = "://" in settings.store
        self._folder = settings.home / "leases" if remote else Path(f"{settings.store}-leases")

    def take(self, run_id: str) -> ExitStack | None:
        lease = ExitStack()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._folder / run_id, PATIENCE_SECONDS, thread_local=False)
            lease.enter_context(lock)
        except Timeout:
            return None
        except OSError as error:
            message = f"The folder {self._folder} cannot be written: {error.strerror}."
            raise StoreError("Store unavailable", message) from error
        lease.callback(self._discard, run_id)
        return lease

    def is_held(self, run_id: str) -> bool:
        path = self._folder / run_id
        try:
            if path.exists():
                with FileLock(path, blocking=False):
                    pass
        except OSError:  # includes filelock's Timeout
            return True
        return False

    def _discard(self, run_id: str) -> None:
        """Delete a lock file. If two processes then lock different files, only the later can
        write."""
        with suppress(OSError):
            (self._folder / run_id).unlink()
