"""Each playbook's experiments share one stream, so that two cannot start at once."""

from hashlib import sha256

from waypost.application.eventstore import codec
from waypost.application.eventstore.ports import Recorder
from waypost.domain.core.errors import DamagedRun
from waypost.domain.core.events import ExperimentStarted, ExperimentStopped
from waypost.domain.core.record import Record

EXPERIMENT_PREFIX = "trial-"


def stream_of(playbook: str) -> str:
    return EXPERIMENT_PREFIX + sha256(playbook.encode(errors="replace")).hexdigest()[:16]


def latest(log: Recorder, playbook: str) -> Record | None:
    row = log.last_event(stream_of(playbook))
    record = codec.decode(row) if row else None
    if record and not isinstance(record.event, ExperimentStarted | ExperimentStopped):
        raise DamagedRun(record.run_id, record.version, f"it is of an experiment on '{playbook}'")
    return record
