"""Bots: a folder of behaviors, each a list of actions, in any of three layouts.

The layouts differ in where things are, so each thing is looked for wherever it can be.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from waypost.adapters.outbound.formats.bots.folder import BotFolder
from waypost.adapters.outbound.formats.bots.material import Material
from waypost.adapters.outbound.formats.bots.shapes import Action, BaseAction, Behavior, BotConfig
from waypost.adapters.outbound.formats.bots.tool_names import warn_of_long_names
from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.safeguards import (
    guarded,
    warn_of_misplaced,
    with_stages_gated,
)
from waypost.adapters.outbound.formats.sources import Sources
from waypost.domain.workflow.process import Process, Stage, unnumbered
from waypost.domain.workflow.steps import Step

CONFIG = "bot_config.json"
DEFAULT_ACTIONS = {
    "initialize_project": "Agree with the person where this work goes, and set that place up.",
    "gather_context": "Find out what you need to know. Ask the person rather than guessing.",
    "decide_planning_criteria": "State your assumptions, and settle the approach with the person.",
    "build_knowledge": "Do the behavior's work, following its rules.",
    "render_output": "Write the result down in the form that the person will use.",
    "validate_rules": "Check the result against each rule, and report whatever falls short.",
}


class Base(NamedTuple):
    action: BaseAction
    document: Document | None


class Written(NamedTuple):
    name: str
    behavior: Behavior
    folder: BotFolder
    document: Document


def read_folder(folder: Path, sources: Sources) -> Process | None:
    for path in (folder / CONFIG, folder / "config" / CONFIG):
        if sources.is_file(path):
            sources.claim(path)
            return read_file(_document(path, sources), sources)
    return None


def read_file(document: Document, sources: Sources) -> Process | None:
    if document.path.name.lower() != CONFIG or document.get("behaviors") is None:
        return None
    config = document.parse(BotConfig)
    warn_of_misplaced(config, document)
    in_config_folder = document.path.parent.name == "config"
    root = document.path.parents[1 if in_config_folder else 0]
    if sources.is_dir(root / "behaviors"):
        sources.claim(root / "behaviors")
    if not config.behaviors or all(name.startswith("{") for name in config.behaviors):
        return None  # a base for other bots, or a template
    bot = config.name.strip() or root.name
    sources.count_steps(len(config.behaviors), document.path)
    size = Expansion(document.path, sources)
    behaviors = _behaviors(config, root, in_config_folder, document, sources)
    bases = _base_actions(root, in_config_folder, sources)
    steps: list[Step] = []
    asides: list[Step] = []
    documents: dict[str, str] = {}
    for written in behaviors:
        material = Material(bot, written.name, written.folder, size)
        documents |= material.documents
        for step, in_order in _actions(bot, written, bases, material):
            (steps if in_order else asides).append(size.counted(step))
    if not steps:
        document.error("None of this bot's behaviors has an action.", "behaviors")
    own_order = not in_config_folder and any(w.behavior.actions_workflow for w in behaviors)
    process = Process(
        kind="bot",
        name=bot,
        title=bot,
        description=config.description or config.goal,
        instructions="\n".join(config.instructions),
        mode=config.mode,
        steps=tuple(with_stages_gated(steps) if config.gate_stages else steps),
        asides=tuple(asides),
        stages=tuple(Stage(w.name, w.behavior.description or w.behavior.goal) for w in behaviors),
        documents=documents,
        state_file="behavior_action_state.json" if own_order else "workflow_state.json",
    )
    warn_of_long_names(process, document)
    return process


def _document(path: Path, sources: Sources) -> Document:
    """Parse a bot's file. Warn if it is empty, as after a failed save, as that drops its gates."""
    document = sources.document(path)
    if document.data is None:
        document.warn("This file is empty, so it is read as if it set nothing.")
    return document


def _behaviors(
    config: BotConfig, root: Path, listed_in_order: bool, document: Document, sources: Sources
) -> list[Written]:
    folders = BotFolder(root / "behaviors", sources).children()
    found: list[Written] = []
    for name in dict.fromkeys(map(unnumbered, config.behaviors)):
        folder = folders.get(name) or BotFolder(None, sources)
        path = folder.file("behavior.json") or folder.file("instructions.json")
        if folders and not folder.path:
            document.warn(f"The behavior '{name}' has no folder in behaviors/.", "behaviors")
        own = _document(path, sources) if path else None
        behavior = own.parse(Behavior) if own and own.data else Behavior()
        warn_of_misplaced(behavior, own or document)
        found.append(Written(name, behavior, folder, own or document))
    if listed_in_order or not any(each.behavior.actions_workflow for each in found):
        return found
    return sorted((each for each in found if each.folder.path), key=lambda w: w.behavior.order)


def _base_actions(root: Path, older: bool, sources: Sources) -> dict[str, Base]:
    """Find the base actions relative to the bot, since `baseActionsPath` is often out of date."""
    places = [root.parent.parent, root.parent / "base_bot", root.parent, root]
    places.sort(key=lambda place: older and place.name != "base_bot")
    path = next((p / "base_actions" for p in places if sources.is_dir(p / "base_actions")), None)
    bases: dict[str, Base] = {}
    for name, folder in BotFolder(path, sources).children().items():
        file = folder.file("action_config.json")
        document = _document(file, sources) if file else None
        action = document.parse(BaseAction) if document and document.data else BaseAction()
        beside = lookup(folder.optional("instructions.json"), "instructions")
        if not action.instructions and isinstance(beside, str | list):
            action.instructions = [beside] if isinstance(beside, str) else list(map(str, beside))
        bases[name] = Base(action, document)
    return bases


def _shared_actions(bases: dict[str, Base]) -> list[Action]:
    if not any(base.action.workflow for base in bases.values()):
        return [Action(name=name, order=n) for n, name in enumerate(DEFAULT_ACTIONS)]
    return [
        Action(
            name=name, order=(999 if base.order is None else base.order) if base.workflow else None
        )
        for name, (base, _) in bases.items()
    ]


def _actions(
    bot: str, written: Written, bases: dict[str, Base], material: Material
) -> Iterator[tuple[Step, bool]]:
    """Yield each action as a step, and whether it is part of the ordered sequence."""
    stage, behavior, _, document = written
    own = behavior.actions_workflow
    actions = own.actions if own else _shared_actions(bases)
    unordered = all(action.order is None for action in actions)
    targets = {
        unnumbered(a.name): f"{stage}.{unnumbered(a.name)}"
        for a in actions
        if unordered or a.order is not None
    }
    seen: set[str] = set()
    for n, action in sorted(enumerate(actions), key=lambda pair: pair[1].order or 0):
        name, where = unnumbered(action.name), ("actions_workflow", "actions", n)
        if name in seen:
            document.warn(f"The action '{name}' appears twice. The first counts.", *where)
            continue
        seen.add(name)
        base = bases.get(name) or Base(BaseAction(), None)
        parts = [
            base.action.instructions
            or ([] if action.instructions else [DEFAULT_ACTIONS.get(name, "")]),
            action.instructions,
            [f"The goal of '{stage}': {behavior.goal}"] if behavior.goal else [],
            behavior.instructions,
        ]
        text = "\n\n".join(filter(None, ("\n".join(part).strip() for part in parts)))
        step = Step(
            name=f"{stage}.{name}",
            stage=stage,
            prompt=_filled(text or f"Carry out '{name}' for '{stage}'.", bot=bot, behavior=stage),
            needs_confirmation=name == "initialize_project",
            material=material.for_action(name),
        )
        step = guarded(step, base.action, targets, base.document or document)
        step = guarded(step, action, targets, document, *where)
        yield step, name in targets


def _filled(text: str, **names: str) -> str:
    """Fill `{bot}` and `{behavior}`. Any other slot stays as it is written."""
    return re.sub(r"(?<!\{)\{(bot|behavior)\}(?!\})", lambda slot: names[slot[1]], text)
