"""Making run ids, and resolving a prefix to a full id."""

from hashlib import sha256
from os import urandom

from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import Recorder
from waypost.domain.core.errors import InvalidInput, NotFound

ID_LENGTH = 16


def random_id() -> str:
    return urandom(ID_LENGTH // 2).hex()


def derived_id(store_id: str, *key: str) -> str:
    """Derive a run id from a key, so that two racing starts become a version conflict."""
    return sha256(codec.encode([store_id, *key])).hexdigest()[:ID_LENGTH]


def complete(log: Recorder, prefix: str) -> str:
    matches = log.run_ids(prefix, 6) if prefix and prefix.isprintable() else []
    if len(matches) > 1:
        raise InvalidInput(
            "Ambiguous run id", f"'{prefix}' could be {', '.join(matches)}. Give more of it."
        )
    if not matches:
        raise no_such_run(prefix)
    return matches[0]


def no_such_run(run_id: str) -> NotFound:
    return NotFound(
        "No such run", f"No run has the id '{run_id}'. get_status and `waypost runs` list them."
    )
