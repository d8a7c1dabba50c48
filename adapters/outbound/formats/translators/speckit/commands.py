"""The text of a command, from wherever the project's agent keeps it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions.building import paragraphs, text
from waypost.adapters.outbound.formats.sources import is_inside
from waypost.adapters.outbound.formats.translation import front_matter
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.domain.expressions.tree import Node


def prompt_of(command: str, arguments: Node, draft: Draft, place: Place) -> Node:
    if not re.fullmatch(r"/?\w[\w.-]{0,199}", command):
        place.refuse(f"'{command[:100]}' is no command's name, such as speckit.plan.")
    name, root = (
        f"speckit.{command.lstrip('/').removeprefix('speckit.')}",
        draft.folder_with(".specify"),
    )
    # track the folder, so that a new agent's folder invalidates the cache
    draft.sources.is_dir(root)
    files = (each for each in _files(name, root) if draft.sources.is_file(each))
    path = next((each for each in files if is_inside(each, root)), None)
    if path is None:
        message = f"No file was found for '{name}', so the agent is asked to run the slash command."
        draft.once(place, name, message)
        return text(f"Run the slash command /{name} ", arguments)
    if path.suffix == ".toml":
        first, *rest = _toml_prompt(path, draft).split("{{args}}")
    else:
        first, *rest = front_matter.split(draft.text(path))[1].split("$ARGUMENTS")
    filled = text(first, *(part for piece in rest for part in (arguments, piece)))
    return filled if rest else paragraphs(first.strip() or f"/{name}", arguments)


def _files(name: str, root: Path) -> Iterator[Path]:
    hidden: list[Path] = []
    with suppress(OSError):
        hidden = sorted(each for each in root.glob(".*") if each.name != ".git" and each.is_dir())
    yield from (each / "skills" / name.replace(".", "-") / "SKILL.md" for each in hidden)
    yield from (each / "commands" / f"{name}.md" for each in hidden)
    yield root / ".github" / "agents" / f"{name}.agent.md"
    yield root / ".gemini" / "commands" / f"{name}.toml"


def _toml_prompt(path: Path, draft: Draft) -> str:
    try:
        prompt = tomllib.loads(draft.text(path)).get("prompt")
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        draft.sources.fail(path, int(line[1]) if line else 1, f"Not valid TOML: {error}.")
    if not isinstance(prompt, str):
        draft.sources.fail(path, 1, "A command needs a `prompt`.")
    return prompt
