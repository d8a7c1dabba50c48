"""What was said and done in one conversation, as a text file in the run's folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from waypost.application.driving.agents import Assignment

MAX_BYTES = 50_000_000


class Transcript:
    """Written as the conversation goes. A disk error loses the transcript but does not fail the
    step."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._section = ""
        self._size = 0
        self._lock = Lock()

    def write(self, section: str, text: str | bytes) -> None:
        data = text.encode(errors="replace") if isinstance(text, str) else text
        with self._lock, suppress(OSError, ValueError):
            if section != self._section:
                data = f"{chr(10) * bool(self._size)}--- {section}\n".encode() + data
                self._section = section
            if self._file and self._size < MAX_BYTES:
                self._size += len(data)
                cut = b"" if self._size < MAX_BYTES else b"\n--- The rest is left out.\n"
                self._file.write(data + cut)


@contextmanager
def transcript_for(assignment: Assignment) -> Iterator[Transcript]:
    name = re.sub(r"[^\w.-]+", "-", assignment.instance).strip("-")[:50]
    path = Path(assignment.run_dir, "transcripts", f"{assignment.visit:04}-{name}.txt")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("wb", buffering=0)
    except OSError:
        yield Transcript(None)
    else:
        with file:
            yield Transcript(file)
