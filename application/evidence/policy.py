"""Whether an attestation shows that a playbook was followed."""

from collections.abc import Iterator

from waypost.application.evidence.statement import ApprovalRecord, Predicate, Statement
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.process import Process

_AGAIN = "Run the playbook again"


def shortcomings(statement: Statement, playbook: Process, needs_approval: bool) -> Iterator[str]:
    """Yield each way the run fell short. Requirements come from `playbook`, never the
    attestation."""
    told = statement.predicate
    run = (told.refreshes or told.run).id
    if told.playbook.digest != playbook.digest:
        yield (
            f"Run {run} followed another version of '{playbook.name}' than the base has "
            f"({told.playbook.digest[:8]}, not {playbook.digest[:8]}). {_AGAIN} as the base has "
            "it. Merge an edit of the playbook first, on its own."
        )
        return
    for each in filter(None, (told.refreshes, told.run)):
        if each.outcome is None:
            yield (
                f"The outcome of run {each.id} is unknown. Give it with `waypost finish {each.id} "
                "--outcome success`, and attest again."
            )
        elif each.outcome == "failure":
            yield f"Run {each.id} ended as a failure. Retry it, or run it again."
            return
        elif each.outcome != "success":
            yield f"Run {each.id} was {each.outcome}. {_AGAIN}."
            return
    yield from _skips(told, playbook)
    for node in playbook.nodes.values():
        if node.step.keeps:
            yield from _kept(statement, node)
    answer = last_word(statement)
    if needs_approval and not (answer and answer.approved):
        what = "No person approved this very tree."
        if answer:
            what = f"A person's last answer about this tree rejected '{answer.instance}'."
        if last_gate(statement):
            yield f"{what} `waypost attest {run} --refresh` asks again."
        else:
            yield f"{what} The run met no gate, so the playbook needs one that always applies."


def last_word(statement: Statement) -> ApprovalRecord | None:
    """Return the latest answer about the attested files. Answers at a cap do not count."""
    answers = reversed(statement.predicate.approvals)
    return next((a for a in answers if a.tree == statement.tree and a.why != "cap"), None)


def last_gate(statement: Statement) -> ApprovalRecord | None:
    answers = reversed(statement.predicate.approvals)
    return next((answer for answer in answers if answer.why == "gate"), None)


def is_behind(statement: Statement) -> bool:
    """Whether a kept check or the last gate was about other files than the run finished on."""
    passed = (c for c in statement.predicate.checks if c.kept and c.result == "passed")
    answer = last_word(statement)
    unapproved = last_gate(statement) and not (answer and answer.approved)
    return bool(unapproved) or any(check.tree != statement.tree for check in passed)


def way_back(statement: Statement) -> str:
    """Return advice for files that differ from the attested ones, as the end of a sentence."""
    told = statement.predicate
    has_evidence = last_gate(statement) or any(check.kept for check in told.checks)
    if told.run.outcome in ("success", None) and has_evidence:
        return f"run `waypost attest {told.run.id} --refresh` and commit the new attestation"
    return "run the playbook again"


def _skips(told: Predicate, playbook: Process) -> Iterator[str]:
    for step in told.steps:
        node = playbook.nodes.get(step.id)
        if node and step.skipped_by == "caller" and node.step.required:
            yield f"The agent skipped the required step '{step.instance}'. {_AGAIN}, with it."
        elif node and step.skipped_by == "context" and node.holds_required_check:
            yield (
                f"The required check of '{step.instance}' was skipped ({step.reason}). {_AGAIN}, "
                "with what it lacked."
            )
        elif node and step.result == "failed" and _must_pass(node):
            yield f"The required step '{step.instance}' was left failed. {_AGAIN}, and finish it."
    for check in told.checks:
        node = playbook.nodes.get(check.id)
        if node and check.result == "unverified" and node.step.required and not node.step.keeps:
            yield _unverified(check.instance)


def _must_pass(node: Node) -> bool:
    """Whether a step is required, with no `on_failure` on it or on any group around it."""
    return node.step.required and not any(each.step.on_failure for each in node.lineage())


def _kept(statement: Statement, node: Node) -> Iterator[str]:
    told, name = statement.predicate, node.step.name
    checks = [check for check in told.checks if check.id == name]
    around = {each.step.name for each in node.lineage()}
    ruled_out = (
        s.id in around and (s.skipped_by == "condition" or s.items == 0) for s in told.steps
    )
    if not checks and not any(ruled_out):
        yield f"The kept check of '{name}' was never made. {_AGAIN}, with that step."
    for check in checks:
        if check.result == "unverified":
            yield _unverified(check.instance)
        elif check.result != "passed":
            yield f"The kept check of '{check.instance}' failed. {_AGAIN}, and get it to pass."
        elif check.tree != statement.tree:
            yield (
                f"The kept check of '{check.instance}' passed on other files. "
                f"`waypost attest {told.run.id} --refresh` repeats it."
            )


def _unverified(instance: str) -> str:
    return (
        f"The check of '{instance}' verified nothing. {_AGAIN}, on a server with --allow-verify, "
        "and have git ignore any files that the check writes."
    )
