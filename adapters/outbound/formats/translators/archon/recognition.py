"""An Archon workflow is YAML with a `name` and a list of `nodes`."""

from waypost.adapters.outbound.formats.document import Document, lookup

KINDS = (
    *("prompt", "command", "bash", "script", "loop", "loop_group", "approval", "cancel"),
    *("include", "workflow"),
)


def name_in(document: Document) -> str | None:
    """The workflow's name. Other files have `nodes`, so outside `.archon/` one must do work."""
    name, nodes = document.get("name"), document.get("nodes")
    if ".archon" in document.path.parts and nodes is not None:
        return str(name or "").strip() or document.path.stem
    if not isinstance(nodes, list) or not isinstance(name, str | int | float):
        return None
    if document.path.suffix.lower() == ".json" or document.get("steps") or document.get("phases"):
        return None
    signs = (*KINDS, "depends_on")
    has_work = any(lookup(n, "id") and lookup(n, key) is not None for n in nodes for key in signs)
    return str(name).strip() if has_work else None
