"""The request id under which a caller's command is stored."""

from hashlib import sha256
from typing import Any

from waypost.application.caller import Caller


def with_own_request_id(arguments: dict[str, Any], caller: Caller) -> dict[str, Any]:
    """Two agents will both say "1", and one must not be handed the other's run as a repeat."""
    given = arguments.get("request_id")
    if not caller.own_runs_only or not isinstance(given, str | int | float) or given == "":
        return arguments
    own = f"{caller.actor}/{given}"
    if len(own) > 150:  # the name must not push a lawful id past the limit on length
        own = sha256(ascii(own).encode()).hexdigest()
    return arguments | {"request_id": own}
