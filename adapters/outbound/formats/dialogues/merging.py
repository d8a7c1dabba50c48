"""Merging several files into one dialogue. If two declare the same name, the later wins."""

from collections.abc import Sequence

from waypost.adapters.outbound.formats.dialogues.findings import review
from waypost.adapters.outbound.formats.dialogues.flows import TYPES, build_flow
from waypost.adapters.outbound.formats.dialogues.layout import Layout
from waypost.adapters.outbound.formats.dialogues.shapes import FlowShape, Part, SlotShape
from waypost.adapters.outbound.formats.dialogues.steps import Declared
from waypost.adapters.outbound.formats.document import Broken, Document
from waypost.adapters.outbound.formats.expansion import Expansion
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.sources import Sources
from waypost.adapters.outbound.formats.syntax import Key
from waypost.domain.dialogue.script import Script


def merge(name: str, documents: Sequence[Document], sources: Sources) -> Script:
    parts = _parsed(documents)
    flows: dict[str, tuple[FlowShape, Document]] = {}
    for part, document in zip(parts, documents, strict=True):
        for slot, shape in part.slots.items():
            _check_type(shape, document, "slots", slot)
        for flow, written in part.flows.items():
            if flow in flows:
                message = f"This replaces the flow '{flow}' of {flows[flow][1].path.name}."
                document.warn(message, "flows", flow)
            flows[flow] = written, document
            for n, own in enumerate(written.slots):
                _check_type(own, document, "flows", flow, "slots", n)
    declared = Declared(
        flows,
        {slot: shape for part in parts for slot, shape in part.slots.items()},
        {action: shape for part in parts for action, shape in part.actions.items()},
        sources.limits.nesting,
    )
    layouts = {flow: Layout(flow, *written, declared.nesting) for flow, written in flows.items()}
    sources.count_steps(sum(len(each.written) for each in layouts.values()), documents[0].path)
    size = Expansion(documents[0].path, sources)
    script = Script(
        kind="dialogue",
        name=name,
        description=next((part.description for part in reversed(parts) if part.description), "")
        or f"Flows: {', '.join(list(flows)[:20])}",
        mode=next((part.mode for part in reversed(parts) if part.mode), None),
        flows={flow: build_flow(flows[flow][0], layouts[flow], declared, size) for flow in flows},
    )
    for flow, layout in layouts.items():
        review(script, script.flows[flow], layout)
    return script


def _parsed(documents: Sequence[Document]) -> list[Part]:
    """Parse every file, even after an error, so that one `check` reports all of their problems."""
    parts = []
    for document in documents:
        try:
            parts.append(document.parse(Part))
        except Broken:
            continue
    if len(parts) < len(documents):
        raise Broken
    return parts


def _check_type(slot: SlotShape, document: Document, *where: Key) -> None:
    if slot.type not in TYPES:
        message = f"The slot type '{slot.type}' is unknown, so it is read as text."
        document.warn(message + suggestion(slot.type, TYPES), *where, "type")
