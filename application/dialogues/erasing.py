"""Finding a conversation, and making its personal data unrecoverable."""

from contextlib import suppress

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.dialogues.naming import runs_named
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun, InvalidInput, NotFound, Refused, StoreError
from waypost.domain.dialogue.commands import Erase

MIN_PREFIX_LENGTH = 6
"""The shortest run id prefix accepted, so that a mistyped id such as `c1` matches no other run."""


class Erased(Struct, frozen=True):
    run_id: str
    erased: bool
    message: str


def find(workspace: Workspace, conversation: str) -> str:
    """The run meant by a conversation id, or else by a run id."""
    return _find(workspace, conversation)[0]


def erase(workspace: Workspace, caller: Caller, conversation: str) -> Erased:
    """Erase a conversation. It is safe to repeat.

    The event is written first, so that no server adds values after the key is gone.
    """
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not erase them.")
    run_id, caveat = _find(workspace, conversation)
    message = "Its values can no longer be read from this store. Earlier backups still hold them."
    try:
        workspace.runs.execute(run_id, Erase(), caller)
    except DamagedRun:
        message += " The run is damaged, so no event records the erasure."
    try:
        workspace.keys.destroy(run_id)
    except StoreError as error:  # without its key, a restored run is found only by its run id
        raise StoreError(error.error, f"{error.message} Name the run as {run_id}.") from error
    return Erased(run_id, True, message + caveat)


def _find(workspace: Workspace, conversation: str) -> tuple[str, str]:
    """The run, and a sentence about any others that may have the same conversation id."""
    named, unknown = runs_named(workspace, conversation)
    caveat = (
        " These runs were left, and may have that id too, but are too damaged to tell: "
        f"{', '.join(unknown)}."
    ) * bool(unknown)
    if len(named) > 1:
        choices = ", ".join(f"{run_id} (by {actor})" for run_id, actor in named.items())
        raise InvalidInput(
            "Ambiguous conversation",
            "Several conversations have that id, from different callers or merged stores, so "
            f"nothing was erased. Erase each one that you mean by its run id: {choices}.{caveat}",
        )
    if named:
        return next(iter(named)), caveat
    with suppress(NotFound):
        if len(conversation) >= MIN_PREFIX_LENGTH:
            run_id = workspace.runs.resolve(conversation)
            if (
                workspace.keys.get(run_id)
                or workspace.runs.definition_of(run_id).kind == "dialogue"
            ):
                return run_id, ""
    raise NotFound(
        "No such conversation",
        "No conversation has that id. Give its conversation_id, or at least "
        f"{MIN_PREFIX_LENGTH} characters of its run id from `waypost runs`.{caveat}",
    )
