"""Telling a playbook from a routine, and from other tools' files that also have `steps`."""

from waypost.adapters.outbound.formats.document import Document, lookup

PROMPTS = ("prompt", "miniPrompt")
ACTIONS = ("prompt_file", "run", "ask", "value", "steps", "uses", "wait", "finish")

_OTHERS_TOP_KEYS = (
    *("jobs", "runs", "runs-on", "on"),  # GitHub Actions
    *("pool", "trigger", "stages"),  # Azure Pipelines
    *("apiVersion", "cwlVersion", "workflow", "chain"),  # Kubernetes, CWL, Spec Kit, a routine
)
_OTHERS_STEP_KEYS = (
    *("action", "mcp_tool", "tool", "await_condition"),  # a routine
    *("in", "out", "image", "args", "working-directory", "continue-on-error"),
)


def has_prompts(document: Document) -> bool:
    """Whether it has phases or a step with a prompt, as every playbook of the first release did."""
    phases, steps = document.get("phases"), document.get("steps")
    if isinstance(phases, list) and any(lookup(phase, "steps") is not None for phase in phases):
        return True
    return isinstance(steps, list) and any(lookup(step, key) for step in steps for key in PROMPTS)


def is_playbook(document: Document) -> bool:
    if has_prompts(document):
        return True
    if not isinstance(steps := document.get("steps"), list):
        return False
    if _has(document.data, _OTHERS_TOP_KEYS) or any(map(_is_another_tools, steps)):
        return False
    ours = sum(_has(step, ("id",)) and _has(step, ACTIONS) for step in steps)
    return ours > 0 and 2 * ours >= len(steps)


def _is_another_tools(step: object) -> bool:
    uses = lookup(step, "uses")
    is_an_action = isinstance(uses, str) and ("@" in uses or "://" in uses)
    return is_an_action or _has(step, _OTHERS_STEP_KEYS)


def _has(data: object, keys: tuple[str, ...]) -> bool:
    return any(lookup(data, key) is not None for key in keys)
