"""The files of an experiment's two arms."""

import json
import os
from contextlib import suppress
from pathlib import Path

from waypost.adapters.files import write_atomically
from waypost.adapters.outbound.formats.naming import Definitions
from waypost.adapters.settings import Settings
from waypost.domain.core.errors import InvalidInput, Refused, WaypostError
from waypost.domain.core.events import FileText
from waypost.domain.workflow.process import Process


class ProjectPlaybookFiles:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._project = Path(settings.project)

    def read(self, path: str) -> tuple[Process, FileText]:
        settings, file = self._settings, Path(os.path.abspath(path))  # noqa: PTH100 - links stay
        found = Definitions(settings.definitions, settings.limits, settings.home).in_file(file)
        if not isinstance(found, Process) or found.kind != "playbook":
            raise InvalidInput("No playbook", f"{path} is a {found.kind}, not a playbook.")
        name = Path(os.path.relpath(file, self._project)).as_posix()
        return found, FileText(name, file.read_text("utf-8-sig"))

    def replace(self, old: FileText, new: FileText, expected: Process) -> str:
        was, settings = self._project / old.path, self._settings
        if Definitions(settings.definitions, settings.limits, settings.home).is_another_tools(was):
            raise Refused(
                "Cannot adopt",
                f"{old.path} is in another tool's format, so it was left alone. Stop without "
                "--adopt, and keep the variant as a playbook that `extends` it.",
            )
        path = (
            was
            if _syntax(old.path) == _syntax(new.path)
            else was.with_suffix(Path(new.path).suffix)
        )
        texts = [new.text, _with_own_keys(new, expected)]
        if _text_of(path) in texts and (path == was or not was.exists()):
            return str(path)
        if _text_of(was) != old.text or (path != was and _text_of(path) not in (None, *texts)):
            message = (
                f"{old.path} has been edited since the experiment began, so it was left alone."
            )
            raise Refused("Edited meanwhile", f"{message} Stop without --adopt, and merge by hand.")
        before = was.read_bytes()
        for text in texts:
            write_atomically(path.resolve(), text.encode())
            if self._reads_as(path, expected):
                if path != was:
                    was.unlink()
                return str(path)
        write_atomically(was.resolve(), before) if path == was else path.unlink()
        raise Refused(
            "Cannot adopt",
            f"In the place of {old.path}, the variant would not be the playbook that was tried. A "
            "file that it names may have changed, or may not be found from there. Stop without "
            "--adopt, and move it by hand.",
        )

    def _reads_as(self, path: Path, expected: Process) -> bool:
        with suppress(WaypostError):
            found, _ = self.read(str(path))
            return _gist(found) == _gist(expected)
        return False


def _gist(process: Process) -> object:
    outcome = process.outcome
    judge = outcome and (
        outcome.command,
        outcome.timeout,
        {k: v.tree for k, v in outcome.env.items()},
    )
    return process.steps, process.mode, judge


def _with_own_keys(variant: FileText, expected: Process) -> str:
    """Add the current file's `mode` and `outcome` to a variant that was tried with them."""
    keys: dict[str, object] = {"mode": expected.mode} if expected.mode else {}
    if outcome := expected.outcome:
        env = {name: value.source for name, value in outcome.env.items()}
        more = {"env": env, "timeout": outcome.timeout and f"{outcome.timeout:g}s"}
        keys["outcome"] = {"command": outcome.command} | {k: v for k, v in more.items() if v}
    with suppress(ValueError):
        return json.dumps(json.loads(variant.text) | keys, indent=2, ensure_ascii=False) + "\n"
    lines = variant.text.splitlines()
    lacking = [key for key in keys if not any(line.startswith(f"{key}:") for line in lines)]
    return "\n".join([*lines, *(f"{key}: {json.dumps(keys[key])}" for key in lacking), ""])


def _syntax(path: str) -> str:
    return Path(path).suffix.lower().replace(".yaml", ".yml")


def _text_of(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else None
