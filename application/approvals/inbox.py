"""The inbox: everything that waits for a person. An answer applies only to what was shown."""

from contextlib import suppress
from shlex import quote

from msgspec import Struct

from waypost.application.approvals.pending import Pending
from waypost.application.approvals.service import Approvals, Decision
from waypost.application.eventstore import codec
from waypost.application.eventstore.saved_table import rows_between, rows_of
from waypost.application.runs.replies import RunLine, line_of
from waypost.application.workspace import Workspace
from waypost.domain.code import tree_of
from waypost.domain.core import events
from waypost.domain.core.errors import DamagedRun, InvalidInput, Refused
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Ask
from waypost.projections.runs.overview import Overview
from waypost.projections.runs.waits import Wait, key_of, tags_of

PAGE = 25


class Waiting(Struct, frozen=True):
    wait: Wait
    run: RunLine
    note: str
    """The agent's note, or why the run is paused."""

    command: str
    """The command that a person would type to answer."""

    lacks_permission: bool = False


class Queue(Struct, frozen=True):
    items: list[Waiting]
    """The oldest first."""

    total: int


class Shown(Struct, frozen=True):
    """What the person saw: one wait, and the tree of the files if it was available."""

    run_id: str
    instance: str
    version: int
    tree: str = ""


def count(workspace: Workspace) -> int:
    return sum(workspace.overview.rows(lambda overview: overview.wait_counts).values())


def queue(workspace: Workspace, definition: str = "", skip: int = 0, limit: int = PAGE) -> Queue:
    def oldest(overview: Overview) -> Queue:
        counts = {n: c for n, c in rows_of(overview.wait_counts).items() if definition in ("", n)}
        most = min(skip + limit, sum(counts.values()))
        waits = [w for name in counts for w in rows_between(overview.waits, *tags_of(name), most)]
        waits.sort(key=lambda wait: (wait.since, wait.run_id, wait.version))
        return Queue(
            [_told(workspace, overview, w) for w in waits[skip:most]], sum(counts.values())
        )

    return workspace.overview.read(oldest)


def waiting_at(workspace: Workspace, run_id: str, instance: str | None = None) -> list[Waiting]:
    """A run's waits, or its wait at one instance."""

    def of_run(overview: Overview) -> list[Waiting]:
        run = overview.runs.get(run_id)
        keys = [
            key_of(run_id, key) for key in (run.waits if run else ()) if instance in (None, key)
        ]
        return [_told(workspace, overview, w) for key in keys if (w := overview.waits.get(key))]

    return workspace.overview.read(of_run)


def why_outdated(workspace: Workspace, shown: Shown) -> str:
    """Return a sentence on why a wait is no longer current, or an empty string if it is."""
    now = waiting_at(workspace, shown.run_id, shown.instance)
    if now and now[0].wait.version == shown.version:
        return ""
    step, again = f"'{shown.instance}'", " The run has since asked again." if now else ""
    for record in workspace.runs.events(shown.run_id, shown.version):
        event = record.event
        if isinstance(event, events.RunFinished):
            return "The run has ended."
        if isinstance(event, events.RunResumed):
            return f"The run went on.{again}"
        if (getattr(event, "instance", "") or getattr(event, "step", "")) != shown.instance:
            continue
        match event:
            case events.ApprovalGranted(answer=answer):
                did = "answered" if answer else "approved"
                return f"{record.actor} has already {did} {step}.{again}"
            case events.ApprovalRejected():
                return f"{record.actor} has already rejected {step}.{again}"
            case events.CommandStarted():
                return f"The command of {step} has started.{again}"
            case events.TimerEnded(fired=True):
                return f"The time for {step} ran out.{again}"
            case events.StepWithdrawn():
                return f"{step} was called off.{again}"
    return f"The run no longer waits for this answer.{again}"


def answer_as_shown(
    workspace: Workspace,
    approvals: Approvals,
    shown: Shown,
    approved: bool,
    reason: str = "",
    value: str | int | None = None,
) -> Decision:
    """Apply an answer only if the wait and the files are still those that the person saw.

    If `value` is a number, it is the 0-based index of an option.
    """
    try:
        pending = approvals.pending(shown.run_id, shown.instance)
        _require_same(workspace, pending, shown)
        if isinstance(value, int):
            if not 0 <= value < len(pending.options):
                raise InvalidInput("Unknown option", "The question has no such option.")
            value = pending.options[value]
        # 0.1.0 can read its own runs, but would treat this `via` as damage.
        is_released = workspace.runs.current(shown.run_id).run.rules == 1
        via: events.Answered = "api" if is_released else "console"
        return approvals.answer(pending, approved, reason, via, value=value)
    except Refused as refusal:
        if why := why_outdated(workspace, shown):
            raise Refused("Answer outdated", why) from refusal
        raise


def _require_same(workspace: Workspace, pending: Pending, shown: Shown) -> None:
    if why := why_outdated(workspace, shown):
        raise Refused("Answer outdated", why)
    if (tree_of(pending.code) or "") != shown.tree:
        raise Refused("Files changed", "The files have changed since you opened this.")


def _told(workspace: Workspace, overview: Overview, wait: Wait) -> Waiting:
    run = overview.runs.get(wait.run_id)
    assert run
    rows = workspace.log.select_events(wait.run_id, gt=wait.version - 1, limit=1)
    asking = codec.decode(rows[0]).event if rows else None
    note = getattr(asking, "note", "") or getattr(asking, "reason", "")
    line = line_of(run, workspace.clock())
    if isinstance(asking, events.RunPaused) and asking.instance:
        note = "The step has a shell command, and the server was started without `--allow-verify`."
        return Waiting(wait, line, note, f"waypost run --resume {wait.run_id[:8]}", True)
    verb, rest = "approve", ""
    if wait.why == "paused":
        verb = "replay"
    elif wait.why == "gate" and _is_question(workspace, run.digest, wait.step):
        verb, rest = "answer", " VALUE"
    if wait.why != "paused" and len(run.waits) > 1:
        rest += f" --step {quote(wait.instance)}"
    command = f"waypost {verb} {wait.run_id[:8]}{rest}"
    return Waiting(wait, line, note, command)


def _is_question(workspace: Workspace, digest: str, step: str) -> bool:
    with suppress(DamagedRun):
        process = workspace.pinned.get(digest)
        node = process.nodes.get(step) if isinstance(process, Process) else None
        return bool(node and isinstance(node.step.action, Ask))
    return False
