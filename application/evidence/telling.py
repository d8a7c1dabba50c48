"""Building a run's attestation from the log alone."""

from msgspec.structs import replace

from waypost.application.eventstore.experiments import stream_of
from waypost.application.evidence.statement import (
    ApprovalRecord,
    CheckRecord,
    Notes,
    Playbook,
    Predicate,
    RunRecord,
    Statement,
    StepRecord,
)
from waypost.application.runs.handler import Runs
from waypost.domain.code import CodeVersion, Untied, tree_of
from waypost.domain.core import events
from waypost.domain.core.errors import InvalidInput, Refused
from waypost.domain.core.record import Record
from waypost.domain.workflow.flow.checks import checks_made
from waypost.domain.workflow.flow.outcomes import endings
from waypost.domain.workflow.flow.skipping import skipped_by
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Ask


def statement_of(
    runs: Runs, run_id: str, with_notes: bool = False, version: int | None = None
) -> Statement:
    """Build a run's statement. It lists no untracked files, since only git knows those."""
    aggregate, records = runs.history(run_id, version)
    run = aggregate.state
    if not isinstance(run, Workflow):
        message = f"Run {run_id} is of a {run.definition.kind}, which is about no code."
        raise InvalidInput("Wrong run", message)
    ended, code = _end(run_id, run, records)
    if run.outcome == "success" and any(v.waiting for v in run.active.values()):
        raise Refused("Gate unanswered", f"Run {run_id} was judged at a gate that nobody answered.")
    record = RunRecord(
        run_id, run.outcome, run.mode, records[0].at, ended.at, aggregate.version, aggregate.hash,
        tree_of(run.code), code.commit, code.branch,
    )  # fmt: skip
    own = Predicate(
        Playbook(run.definition.name, run.definition.digest, _variant(runs, records[0])), record,
        _steps(run, records, with_notes), _checks(run), _approvals(run, records, with_notes), [],
        notes=Notes(run.task, run.inputs) if with_notes else None,
    )  # fmt: skip
    if link := run.definition.refreshes:
        own = _refreshed(statement_of(runs, link.run_id, with_notes).predicate, own)
    return Statement.about(code.tree, own)


def _end(run_id: str, run: Workflow, records: list[Record]) -> tuple[Record, CodeVersion]:
    for record in reversed(records if run.finished else []):
        if isinstance(record.event, events.RunFinished):
            if isinstance(code := record.event.code, CodeVersion):
                return record, code
            why = code.reason if isinstance(code, Untied) else "It began under an older waypost."
            message = f"Nothing is tied to a version of the code in run {run_id}. {why}"
            raise Refused("Nothing is tied", message)
    raise Refused("Run not finished", f"Run {run_id} has not finished, so it proves nothing yet.")


def _variant(runs: Runs, first: Record) -> str | None:
    started = first.event
    if not (isinstance(started, events.RunStarted) and started.draw):
        return None
    for record in runs.events(stream_of(started.definition), 2 * started.draw.experiment - 2):
        if isinstance(record.event, events.ExperimentStarted) and started.draw.arm == "variant":
            return record.event.variant_file.path
    return None


def _refreshed(first: Predicate, refresh: Predicate) -> Predicate:
    repeated = {check.instance: check for check in refresh.checks}
    checks = [
        replace(repeated[check.instance], id=check.id) if check.instance in repeated else check
        for check in first.checks
    ]
    approvals = first.approvals + refresh.approvals
    return replace(first, run=refresh.run, refreshes=first.run, checks=checks, approvals=approvals)


def _steps(run: Workflow, records: list[Record], with_notes: bool) -> list[StepRecord]:
    closes = (r.event for r in records if isinstance(r.event, events.ActionClosed))
    closed = {event.instance or event.step: event for event in closes}

    def told(ending: Ending) -> StepRecord:
        instance, close = ending.instance, closed.get(ending.instance.key)
        step = StepRecord(instance.step.name, instance.key, ending.result)
        if ending.result == "skipped":
            reason = ending.note if with_notes or not ending.by_caller else ""
            return replace(step, skipped_by=skipped_by(ending), reason=reason)
        return replace(
            step,
            evidence=close.evidence if close else None,
            reason=ending.visit.waiver if ending.visit else "",
            items=run.size_of(instance) if instance.is_loop else None,
            note=close.note if close and with_notes else "",
        )

    return [told(ending) for ending in endings(run)]


def _checks(run: Workflow) -> list[CheckRecord]:
    return [
        CheckRecord(
            made.instance.step.name, made.instance.key, made.result, tree_of(made.code),
            made.instance.step.keeps, made.instance.step.expects_failure,
        )
        for made in checks_made(run)
    ]  # fmt: skip


def _approvals(run: Workflow, records: list[Record], with_notes: bool) -> list[ApprovalRecord]:
    answers: list[ApprovalRecord] = []
    asked: dict[str, events.Asked] = {}
    latest: dict[str, int] = {}
    for record in records:
        match event := record.event:
            case events.ApprovalRequested():
                asked[event.instance or event.step] = event.why
            case events.ApprovalGranted() | events.ApprovalRejected():
                key, action = (
                    event.instance or event.step,
                    run.definition.nodes[event.step].step.action,
                )
                words = event.comment if isinstance(event, events.ApprovalGranted) else event.reason
                option = event.answer if isinstance(action, Ask) and action.options else ""
                latest[key] = len(answers)
                answer = ApprovalRecord(
                    key, isinstance(event, events.ApprovalGranted), asked[key], record.actor,
                    event.via, record.at, tree_of(event.code), option=option,
                    note=words or event.answer if with_notes else "",
                )  # fmt: skip
                answers.append(answer)
            case events.ApprovalStale():
                n = latest[event.instance or event.step]
                answers[n] = replace(answers[n], stale=True)
    return answers
