"""The starter playbooks and their scenarios, fitted to a project."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import as_file, files
from pathlib import Path
from typing import NamedTuple

from waypost.adapters.inbound.setup.finding import survey
from waypost.adapters.settings import Settings
from waypost.domain.core.definition import Definition

WRITTEN = "pytest -q"
"""The command with which the starters run the tests, as they are shipped."""

_SIGNS = (
    ("Makefile", b"\ntest:", "make test"),
    ("Cargo.toml", b"", "cargo test"),
    ("go.mod", b"", "go test ./..."),
    ("gradlew", b"", "./gradlew test"),
    ("pom.xml", b"", "mvn -q test"),
    ("uv.lock", b"", f"uv run {WRITTEN}"),
    ("poetry.lock", b"", f"poetry run {WRITTEN}"),
    ("pyproject.toml", b"", WRITTEN),
    ("pnpm-lock.yaml", b"", "pnpm test"),
    ("yarn.lock", b"", "yarn test"),
    ("package.json", b'"test"', "npm test"),
)
"""Each is a file, text that it must contain, and the test command it implies. The first wins."""


class Starter(NamedTuple):
    definition: Definition
    texts: dict[str, str]
    """The files' texts, by their paths inside .waypost."""


def command_for_tests(project: Path) -> str:
    for name, words, command in _SIGNS:
        with suppress(OSError):
            if words in b"\n" + (project / name).read_bytes():
                return command
    return WRITTEN


def starters(settings: Settings, command: str) -> Iterator[Starter]:
    """Yield the starters. They are only playbooks, since each further kind adds tools to the
    listing."""
    with as_file(files("waypost.adapters") / "starters") as folder:
        for name, found in survey(settings, str(folder / "definitions")).found.items():
            if found.definition.kind == "playbook":
                paths = (f"definitions/{name}.yml", f"scenarios/{name}.yml")
                texts = {path: (folder / path).read_text("utf-8") for path in paths}
                fitted = {path: text.replace(WRITTEN, command) for path, text in texts.items()}
                yield Starter(found.definition, fitted)
