"""Recognising a WorkRail workflow. Read as a flat playbook, it would lose its gates."""

from waypost.adapters.outbound.formats.document import Document, lookup


def name_in(document: Document) -> str | None:
    steps, keys = document.get("steps"), (document.get(key) for key in ("id", "name", "version"))
    if document.path.suffix.lower() != ".json" or not isinstance(steps, list):
        return None
    has_titles = None not in keys and any(lookup(step, "title") is not None for step in steps)
    signs = ("requireConfirmation", "runCondition", "promptBlocks", "templateCall")
    has_signs = any(isinstance(step, dict) and key in step for step in steps for key in signs)
    return document.path.stem if has_titles or has_signs else None
