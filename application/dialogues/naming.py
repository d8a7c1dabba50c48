"""Mapping a conversation id to a run. The id may be personal, so the log holds only its hash.

Models choose ids such as `conv-1`, so each token has its own namespace. Other callers share one.
"""

import msgspec

from waypost.application.caller import Caller
from waypost.application.dialogues.vault import KeyVault
from waypost.application.eventstore import codec
from waypost.application.eventstore.run_ids import ID_LENGTH
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, StoreError
from waypost.domain.dialogue.commands import Turn

MAX_LENGTH = 1_000


def run_of(workspace: Workspace, caller: Caller, conversation_id: str) -> str:
    """Return the run id of the caller's conversation, whether or not it has started.

    A whole run id can name anyone's conversation.
    """
    if not (isinstance(conversation_id, str) and 0 < len(conversation_id.strip()) <= MAX_LENGTH):
        raise InvalidInput(
            "Invalid arguments", f"A conversation_id is 1 to {MAX_LENGTH:,} characters."
        )
    own = _id(workspace, conversation_id, caller.actor)
    if workspace.runs.exists(own):
        return own
    if _is_conversations_run(workspace, conversation_id):
        return conversation_id
    shared = _id(workspace, conversation_id)
    if caller.own_runs_only and _opener(workspace, shared) != caller.actor:
        return own
    return shared


def runs_named(workspace: Workspace, conversation_id: str) -> tuple[dict[str, str], list[str]]:
    """Find every run with this conversation id and who opened it, and the runs that may have it.

    A run restored from another store has a run id derived from that store's id, so it can be
    matched only by the encrypted id in its first turn. If that is unreadable, the run goes in the
    second list.
    """
    runs = workspace.overview.rows(lambda overview: overview.runs).values()
    actors = sorted({run.actor for run in runs if run.kind == "dialogue"})
    ids = [_id(workspace, conversation_id), *(_id(workspace, conversation_id, a) for a in actors)]
    unknown = []
    for run_id, key in sorted(workspace.keys.all().items()):
        if not (rows := workspace.log.select_events(run_id, limit=1)):
            continue  # a refused first turn leaves only a key
        try:
            turn = msgspec.json.decode(codec.decode(rows[0]).call, type=Turn)
            if KeyVault(key).open(turn.conversation_id) == conversation_id:
                ids.append(run_id)
        except (msgspec.DecodeError, StoreError):  # a damaged event, or the wrong key
            unknown.append(run_id)
    named = {run_id: by for run_id in ids if (by := _opener(workspace, run_id)) is not None}
    return named, [run_id for run_id in unknown if run_id not in named]


def _id(workspace: Workspace, *key: str) -> str:
    return workspace.runs.id_for("conversation", *key)


def _opener(workspace: Workspace, run_id: str) -> str | None:
    rows = workspace.log.select_events(run_id, limit=1)
    return codec.decode(rows[0]).actor if rows else None


def _is_conversations_run(workspace: Workspace, text: str) -> bool:
    runs = workspace.runs
    is_run = len(text) == ID_LENGTH and text.isascii() and runs.exists(text)
    return is_run and runs.definition_of(text).kind == "dialogue"
