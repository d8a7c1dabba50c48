"""Attestations as files, to be committed with the work."""

from pathlib import Path

from waypost.adapters.files import write_atomically
from waypost.application.evidence.statement import FOLDER


class AttestationFolder:
    def read(self, folder: str, name: str) -> bytes | None:
        path = Path(folder, FOLDER, name)
        return path.read_bytes() if path.is_file() else None

    def write(self, folder: str, name: str, content: bytes) -> str:
        path = Path(folder, FOLDER, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        return str(path)

    def remove(self, folder: str, name: str) -> None:
        Path(folder, FOLDER, name).unlink(missing_ok=True)
