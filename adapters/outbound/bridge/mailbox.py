"""The three files that waypost and the program share."""

import os
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from waypost.adapters.outbound.formats.nesting import is_deeper
from waypost.adapters.settings import Settings
from waypost.domain.core.errors import InvalidInput
from waypost.domain.routine.protocol import Reply


class Sighting(NamedTuple):
    """A snapshot of a file. Two are equal only if nothing wrote to the file in between."""

    inode: int
    written_ns: int
    content: bytes


class Mailbox(NamedTuple):
    command: Path
    response: Path
    state: Path
    nesting: int

    @classmethod
    def of(cls, folder: Path, settings: Settings) -> Self:
        command, response, state = names = (
            settings.bridge_command_file,
            settings.bridge_response_file,
            settings.bridge_state_file,
        )
        if len(set(names)) < 3 or any(n in ("", "..") or Path(n).name != n for n in names):
            raise InvalidInput(
                "Invalid settings",
                f"The bridge needs three different file names with no folder: {', '.join(names)}.",
            )
        return cls(folder / command, folder / response, folder / state, settings.limits.nesting)

    def beside(self, suffix: str) -> Path:
        """Return the path of one of waypost's hidden files, next to the command file."""
        return self.command.with_name(f".{self.command.name}.{suffix}")

    def object_in(self, sighting: Sighting) -> dict[str, Any] | None:
        """Parse the content as one JSON object. None if it is not one, such as when half
        written."""
        try:
            data = msgspec.json.decode(sighting.content.decode("utf-8-sig", "replace"))
        except (msgspec.DecodeError, RecursionError):
            return None
        return data if isinstance(data, dict) and not is_deeper(data, self.nesting) else None

    def reply_in(self, sighting: Sighting | None) -> Reply | None:
        data = self.object_in(sighting) if sighting else None
        if not data or "status" not in data:
            return None
        return Reply(
            str(data.get("command") or ""),
            "success" if str(data["status"]).lower() == "success" else "failed",
            data.get("result"),
            str(data.get("error") or ""),
            data.get("timestamp"),
            str(data.get("request_id") or ""),
        )


def sight(path: Path) -> Sighting | None:
    try:
        with path.open("rb") as file:
            status, content = os.fstat(file.fileno()), file.read()
    except OSError:
        return None
    return Sighting(status.st_ino, status.st_mtime_ns, content)


def draft_of(path: Path, content: bytes) -> Path:
    """Write a draft to rename onto `path`. It is not synced, as it need not survive a power cut."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    return draft
