"""A Spec Kit workflow as a playbook."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from waypost.adapters.outbound.formats.translation.draft import Draft, Marked, playbook
from waypost.adapters.outbound.formats.translators.speckit import shapes
from waypost.adapters.outbound.formats.translators.speckit.layout import NOT_APPLIED, Layout
from waypost.adapters.outbound.formats.translators.speckit.results import Results
from waypost.adapters.outbound.formats.translators.speckit.scope import Whole
from waypost.adapters.outbound.formats.translators.speckit.steps import Steps
from waypost.domain.expressions.values import ExpressionError, from_json

_YES_OR_NO = {"yes": "true", "1": "true", "no": "false", "0": "false"}


def translate(draft: Draft) -> Marked:
    top, root = draft.document.origin(), draft.folder_with(".specify")
    file = top.parse(shapes.Workflow, draft.document.data)
    about, folder = file.workflow, draft.document.path.parent
    draft.pass_over(file, top, {}, idle=("schema_version", "requires", "tags"))
    idle = (about.model_extra or {}).keys() - NOT_APPLIED.keys()
    draft.pass_over(about, top.at("workflow"), NOT_APPLIED, idle)
    _refuse_overlays(draft, root, {about.id, folder.name})
    inputs = {}
    for name, declared in file.inputs.items():
        draft.pass_over(declared, place := top.at("inputs", name), {})
        inputs[name] = Marked(place, **_schema(declared))
        if declared.default is None and not declared.required:
            inputs[name]["default"] = None
    layout = Layout(draft, file.steps)
    shown = folder.relative_to(root) if folder.is_relative_to(root) else folder
    whole = Whole(draft, file.inputs, layout.named, Results({*layout.named}), shown.as_posix())
    steps = Steps(whole).of_workflow(layout.top)
    return playbook(top, about.name, about.description, inputs, steps=steps)


def _refuse_overlays(draft: Draft, root: Path, names: set[str]) -> None:
    for name in sorted(filter(None, names)):
        folder = root / ".specify" / "workflows" / "overlays" / name
        if files := draft.sources.entries(folder):
            draft.document.origin("workflow").refuse(
                f"The overlay {files[0].name} in .specify/workflows/overlays/{name}/ changes these "
                "steps, and waypost does not apply overlays. Write its changes into this file."
            )


def _schema(declared: shapes.Input) -> dict[str, Any]:
    default = declared.default
    if isinstance(default, str) and declared.type != "string":
        word = default.strip().lower()
        with suppress(ExpressionError):
            default = from_json(_YES_OR_NO.get(word, word) if declared.type == "boolean" else word)
    about = declared.prompt or declared.description or None
    return {"type": declared.type, "description": about, "enum": declared.enum, "default": default}
