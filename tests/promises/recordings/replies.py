"""Replies as JSON data that is the same on every machine and on every day."""

import re
from collections.abc import Mapping
from functools import partial

import msgspec

import waypost

RUN_ID = re.compile(r"\b[0-9a-f]{16}\b")
TICKET = re.compile(r"\b[0-9a-f]{16}\.[a-z][0-9a-z]+(\.[\w-]+)?\.[0-9a-f]{3}\b")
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


def normalise(reply, run_ids, tickets, folder):
    """Number run ids and tickets by their place in these lists, which gain what they lack."""

    def numbered(what, known, found):
        if found[0] not in known:
            known.append(found[0])
        return f"<{what} {known.index(found[0]) + 1}>"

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
                text = TIME.sub("<time>", value.replace(str(folder), "<project>"))
                text = TICKET.sub(partial(numbered, "ticket", tickets), text)
                text = RUN_ID.sub(partial(numbered, "run", run_ids), text)
                for number, run_id in enumerate(run_ids, 1):
                    text = text.replace(run_id[:8], f"<start of run {number}>")
                return text
        return value

    return visit(reply)
