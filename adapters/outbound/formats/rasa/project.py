"""A Rasa project's files, as one dialogue."""

import re
from pathlib import Path

from waypost.adapters.outbound.formats.document import Document, Place
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.rasa import shapes
from waypost.adapters.outbound.formats.rasa.flows import flow
from waypost.adapters.outbound.formats.rasa.parts import Parts
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.translation.draft import Draft
from waypost.domain.dialogue.script import Script

_HAS_FLOWS = re.compile(rb"""(?:^|[\r\n{]|\xef\xbb\xbf)\s*["']?flows["']?[ \t]*:""")


def read_project(folder: Path, domain: Path, sources: Sources) -> Script | None:
    """Read a Rasa project. Training data is not parsed, since it can be large and has no flows."""
    files = [p for p in _yaml(folder / "data", sources) if _HAS_FLOWS.search(sources.content(p))]
    if not files:
        return None
    for each in (folder / "data", domain, folder / "models"):
        sources.claim(each)
    documents = [
        each for each in map(sources.document, files) if isinstance(each.get("flows"), dict)
    ]
    if not documents:
        return None
    parts = Parts(Draft(documents[0], sources), Expansion(folder, sources))
    for path in _yaml(domain, sources):
        _add_domain(parts, parts.draft.tidied(sources.document(path)))
    for document in documents:
        _add_flows(parts, parts.draft.tidied(document))
    if not parts.flows:
        return None
    flows = {name: flow(name, parts) for name in parts.flows}
    return Script(kind="dialogue", name=folder.name, flows=flows)


def _yaml(path: Path, sources: Sources) -> list[Path]:
    if not sources.is_dir(path):
        return [path]
    return sorted([*sources.tree(path, ".yml"), *sources.tree(path, ".yaml")])


def _add_domain(parts: Parts, document: Document) -> None:
    top = document.origin()
    domain = top.parse(shapes.Domain, document.data or {})
    parts.slots |= {name: slot or shapes.Slot() for name, slot in domain.slots.items()}
    for name, slot in domain.slots.items():
        if slot and slot.type not in shapes.SLOT_TYPES:
            message = f"The type '{slot.type[:100]}' is not applied, so '{name}' takes any value."
            top.at("slots", name, "type").warn(message + suggestion(slot.type, shapes.SLOT_TYPES))
    parts.responses |= {
        name: (v, top.at("responses", name)) for name, v in domain.responses.items()
    }
    for action in domain.actions:
        parts.actions.update(map(str, action if isinstance(action, dict) else [action]))


def _add_flows(parts: Parts, document: Document) -> None:
    for key, data in document.get("flows").items():
        name, place = str(key), Place(document, ("flows", str(key)))
        if name.startswith("pattern_"):
            place.warn(f"'{name}' is not run: waypost makes its own repairs to a conversation.")
            continue
        if name in parts.flows:
            place.refuse(f"The flow '{name}' is also in {parts.flows[name][1].document.path.name}.")
        parts.flows[name] = shape, _ = place.parse(shapes.Flow, data), place
        idle = ("always_include_in_prompt", "run_pattern_completed", "file_path")
        parts.draft.pass_over(shape, place, shapes.NOT_APPLIED, idle)
