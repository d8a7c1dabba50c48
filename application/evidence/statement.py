"""An attestation: an in-toto Statement whose subject is the tree that a run finished on."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from waypost.domain.core.events import Answered, Asked
from waypost.domain.core.vocabulary import Evidence, Mode, Outcome
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import CheckResult
from waypost.domain.workflow.flow.skipping import SkippedBy

FOLDER = ".waypost/attestations"


class Part(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A part of a statement. in-toto uses camel-case keys, and readers ignore unknown ones."""


class Subject(Part, frozen=True):
    name: str
    digest: dict[str, str]


class Playbook(Part, frozen=True):
    name: str
    digest: str
    variant: str | None = None
    """The file of the experiment's variant, if the run followed that."""


class RunRecord(Part, frozen=True):
    id: str
    outcome: Outcome | None
    mode: Mode
    started_at: datetime
    finished_at: datetime
    version: int
    hash: str
    """The hash of the run's last event, which covers all the events before it."""

    start_tree: str | None
    commit: str | None
    branch: str | None


class StepRecord(Part, frozen=True):
    id: str
    instance: str
    result: Literal["passed", "failed", "skipped"]
    evidence: Evidence | None = None
    skipped_by: SkippedBy | None = None
    reason: str = ""
    """Why a rule skipped it or waived its gate, with the values that decided."""

    items: int | None = None
    note: str = ""


class CheckRecord(Part, frozen=True):
    id: str
    instance: str
    result: CheckResult
    tree: str | None
    kept: bool = False
    expects_failure: bool = False


class ApprovalRecord(Part, frozen=True):
    instance: str
    approved: bool
    why: Asked
    by: str
    via: Answered
    at: datetime
    tree: str | None
    stale: bool = False
    option: str = ""
    note: str = ""


class Notes(Part, frozen=True):
    task: str
    inputs: dict[str, Json]


class Predicate(Part, frozen=True):
    playbook: Playbook
    run: RunRecord
    steps: list[StepRecord]
    checks: list[CheckRecord]
    approvals: list[ApprovalRecord]
    untracked: list[str]
    refreshes: RunRecord | None = None
    """The run that did the steps, if `run` only repeated its kept checks and its last gate."""

    notes: Notes | None = None


class Statement(Part, frozen=True):
    type: Literal["https://in-toto.io/Statement/v1"] = field(name="_type")
    subject: tuple[Subject]
    predicate_type: Literal["urn:waypost:attestation:run:v1"]
    predicate: Predicate

    @classmethod
    def about(cls, tree: str, predicate: Predicate) -> "Statement":
        subject = Subject(".", {"gitTree": tree})
        return cls(
            "https://in-toto.io/Statement/v1",
            (subject,),
            "urn:waypost:attestation:run:v1",
            predicate,
        )

    @property
    def tree(self) -> str:
        return self.subject[0].digest.get("gitTree", "")
