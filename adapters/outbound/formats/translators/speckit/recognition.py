"""A Spec Kit workflow has a `workflow` map beside its `steps`."""

from waypost.adapters.outbound.formats.document import Document


def name_in(document: Document) -> str | None:
    path, steps = document.path, document.get("steps")
    if not isinstance(document.get("workflow"), dict) or not isinstance(steps, list):
        return None
    return path.parent.name if path.stem == "workflow" else path.stem
