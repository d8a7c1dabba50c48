"""Who is calling."""

from msgspec import Struct

from waypost.domain.core.vocabulary import Channel


class Caller(Struct, frozen=True):
    actor: str
    channel: Channel
    own_runs_only: bool = False
    """Never guess that a call without a run id means another actor's run."""

    read_only: bool = False
