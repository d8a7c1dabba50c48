"""Replies as JSON data that is the same on every machine and on every day."""

import re
from collections.abc import Mapping

import msgspec

import waypost

RUN_ID = re.compile(r"\b[0-9a-f]{16}\b")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?")
FROM_THE_CLOCK = re.compile(r".*_ms|duration|by_day|findings")
"""Keys whose values depend on how long steps took, or on when they were taken."""


def plain(reply):
    """A struct gives every attribute, also those that its JSON form leaves out as defaults."""
    match reply:
        case msgspec.Struct():
            return plain(msgspec.structs.asdict(reply))
        case Mapping():
            return {str(key): plain(value) for key, value in reply.items()}
        case list() | tuple():
            return [plain(item) for item in reply]
    return msgspec.to_builtins(reply)


def refusal(error):
    public = next(cls.__name__ for cls in type(error).__mro__ if cls.__name__ in waypost.__all__)
    details = plain(error.details)
    return {"raised": public, "error": error.error, "message": error.message, "details": details}


def normalise(reply, run_ids, folder):
    """Number the run ids by their place in `run_ids`, which gains those that it has not seen."""

    def numbered(found):
        if found[0] not in run_ids:
            run_ids.append(found[0])
        return f"<run {run_ids.index(found[0]) + 1}>"

    def visit(value, key=""):
        if value is not None and FROM_THE_CLOCK.fullmatch(key):
            return "<from the clock>"
        match value:
            case dict():
                return {name: visit(item, name) for name, item in value.items()}
            case list():
                return [visit(item) for item in value]
            case "stalled" if key == "status":  # what a running run becomes after a day
                return "running"
            case str():
                text = value.replace(str(folder), "<project>")
                return RUN_ID.sub(numbered, TIME.sub("<time>", text))
        return value

    return visit(reply)
