"""Finding a conversation, and making its personal data unrecoverable."""

from contextlib import suppress

from msgspec import Struct

from waypost.application.caller import Caller
from waypost.application.dialogues.naming import runs_named
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun, InvalidInput, NotFound, Refused
from waypost.domain.dialogue.commands import Erase

MIN_PREFIX_LENGTH = 6
"""A mistyped conversation id such as `c1` must not be taken for the start of another's run id."""


class Erased(Struct, frozen=True):
    run_id: str
    erased: bool
    message: str


def find(workspace: Workspace, conversation: str) -> str:
    """The run meant by a conversation id, or else by a run id."""
    named = runs_named(workspace, conversation)
    if len(named) > 1:
        choices = ", ".join(f"{run_id} (by {actor})" for run_id, actor in named.items())
        raise InvalidInput(
            "Ambiguous conversation",
            f"Several callers have a conversation with that id. Give its run id: {choices}.",
        )
    if named:
        return next(iter(named))
    with suppress(NotFound):
        if len(conversation) >= MIN_PREFIX_LENGTH:
            run_id = workspace.runs.resolve(conversation)
            if workspace.keys.get(run_id):
                return run_id
            if workspace.runs.definition_of(run_id).kind == "dialogue":
                return run_id
    raise NotFound(
        "No such conversation",
        "No conversation has that id. Give its conversation_id, or at least "
        f"{MIN_PREFIX_LENGTH} characters of its run id from `waypost runs`.",
    )


def erase(workspace: Workspace, caller: Caller, conversation: str) -> Erased:
    """The event goes first, so no server adds values once the key is gone. A repeat is safe."""
    if caller.read_only:
        raise Refused("Read-only caller", f"'{caller.actor}' may read runs but not erase them.")
    run_id = find(workspace, conversation)
    message = "Its values can no longer be read from this store. Earlier backups still hold them."
    try:
        workspace.runs.execute(run_id, Erase(), caller)
    except DamagedRun:
        message += " The run is damaged, so no event records the erasure."
    workspace.keys.destroy(run_id)
    return Erased(run_id, True, message)
