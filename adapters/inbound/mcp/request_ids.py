"""The request id under which a caller's command is stored."""

from hashlib import sha256
from typing import Any

from waypost.application.caller import Caller


def with_own_request_id(arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
    """Prefix the request id with the actor, so two agents that both send "1" do not collide."""
    given = arguments.get("request_id")
    if not caller.own_runs_only or not isinstance(given, str | int | float) or given == "":
        return arguments
    own = f"{caller.actor}/{given}"
    if len(own) > 150:  # the prefix must not push a valid id past the length limit
        own = sha256(ascii(own).encode()).hexdigest()
    return arguments | {"request_id": own}
