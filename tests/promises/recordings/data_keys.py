"""The objects in replies whose keys are a user's data, such as step names, and not waypost's."""

from math import inf

_LEVELS = {
    "action_counts": 1,
    "completed": inf,
    "documents": 1,
    "flows": 1,
    "inputs": inf,
    "metadata": inf,
    "missing_context": 1,
    "not_for": 1,
    "other_flows": 1,
    "outcomes": 1,
    "outputs": inf,
    "per_action_type": 1,
    "result": inf,
    "rounds_to_fix": 1,
    "skip_conditions": 1,
    "skip_reasons": 1,
    "slots": inf,
    "tool_args": inf,
    "transitions": 2,
    "undefined": 1,
    "unlocking_context": 1,
    "values": 1,
}


def data_levels(key, outer, value):
    """How many levels of keys in `value` are data, if `outer` levels of its parent's are."""
    if outer:
        return outer - 1
    return _LEVELS.get(key, 0) if isinstance(value, dict) else 0
