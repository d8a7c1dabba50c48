"""A hook's short path into the log.

Each hook is a new process, in which loading a run would replay all of it. What a hook reports does
not depend on the run's state, so it needs only the run's last hash. The priors are left for their
next reader to bring up to date.
"""

from collections.abc import Sequence
from itertools import repeat

from waypost.application.caller import Caller
from waypost.application.eventstore import codec, streams
from waypost.application.eventstore.drafts import Draft, draft
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import Event
from waypost.domain.core.run import Command


def append(
    workspace: Workspace,
    caller: Caller,
    run_id: str,
    after: int,
    command: Command,
    events: Sequence[Event],
    first: Sequence[Draft] = (),
) -> None:
    """Raises `Conflict` if the run no longer ends at version `after`. `first` is stored with it."""
    timed, last_hash = zip(repeat(workspace.clock()), events), _hash_at(workspace, run_id, after)
    drafts = draft(run_id, after, last_hash, timed, caller, codec.encode(command))
    workspace.overview.notice(streams.append(workspace.log, [*first, *drafts]))


def _hash_at(workspace: Workspace, run_id: str, version: int) -> str:
    if not version:
        return ""
    stored = workspace.log.select_events(run_id, gt=version - 1, lte=version)
    if not stored:
        raise DamagedRun(run_id, version, "the event is missing")
    return codec.stored_hash(stored[0])
