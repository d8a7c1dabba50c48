"""A step's text: its prompt from wherever that is written, its question or its reason."""

import os
from pathlib import Path
from typing import NamedTuple

from waypost.adapters.outbound.formats.document import Document, Place
from waypost.adapters.outbound.formats.playbooks.mini_prompts import MiniPrompts
from waypost.adapters.outbound.formats.playbooks.shapes import FrontMatter, StepShape
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources, is_inside
from waypost.adapters.outbound.formats.syntax import Key


class Words(NamedTuple):
    text: str
    place: Place
    front: FrontMatter | None = None


class Prompts:
    def __init__(self, document: Document, sources: Sources) -> None:
        self.playbook = document.path
        self.mini = MiniPrompts(document.path, sources)
        self._document = document
        self._sources = sources
        self._files: dict[Path, Place] = {}

    def of(self, step: StepShape, is_an_agents: bool, *where: Key) -> Words:
        if not is_an_agents:
            key, text = ("ask", step.ask) if step.ask else ("reason", step.reason.strip())
            return Words(text, Place(self._document, (*where, key)))
        if step.prompt_file:
            return self._from_file(step.prompt_file, *where, "prompt_file")
        if not step.prompt:
            return self._from_mini_prompt(step, *where, "miniPrompt")
        if step.mini_prompt:
            message = f"'{step.id}' has a prompt, so its miniPrompt is ignored."
            self._document.warn(message, *where, "miniPrompt")
        return Words(step.prompt.strip(), Place(self._document, (*where, "prompt")))

    def _from_file(self, written: str, *where: Key) -> Words:
        author = self._document.origin(*where).document.path
        path = beside(author, written)
        if not is_within_reach(path, author, self._sources):
            fault = "is outside the project."
        elif not self._sources.is_file(path):
            others = (each.name for each in self._sources.entries(path.parent))
            advice = suggestion(path.name, others) or " Its path starts from the playbook's folder."
            fault = f"was not found.{advice}"
        elif text := self._sources.text(path).strip():
            return Words(text, self._place(path))
        else:
            fault = "is empty."
        self._document.error(f"The prompt's file '{written[:200]}' {fault}", *where)
        return Words("", Place(self._document, where))

    def _from_mini_prompt(self, step: StepShape, *where: Key) -> Words:
        path = self.mini.find(step.mini_prompt, step.id)
        prompt, front = self.mini.read(path) if path else ("", None)
        if path and prompt:
            return Words(prompt, self._place(path), front)
        if path:
            missing = f"{path.name} is empty"
        elif step.mini_prompt:
            missing = f"mini-prompts/{step.mini_prompt}.md was not found"
        else:
            missing = "add `prompt:`"
        self._document.warn(f"'{step.id}' has no prompt: {missing}.", *where)
        text = f"Carry out the step '{step.id}'. No prompt was written for it."
        return Words(text, Place(self._document, where), front)

    def _place(self, path: Path) -> Place:
        if path not in self._files:
            self._files[path] = Place(self._sources.prose(path))
        return self._files[path]


def beside(playbook: Path, written: str) -> Path:
    return Path(os.path.normpath(playbook.parent / written.replace("\\", "/")))


def is_within_reach(path: Path, playbook: Path, sources: Sources) -> bool:
    """Whether a file is in the playbook's folder, among the definitions or in the project."""
    project = filter(None, [sources.project])
    return any(is_inside(path, each) for each in (playbook.parent, *sources.library, *project))
