"""Continuing a run that was started in another checkout, such as on another machine."""

from contextlib import suppress

from waypost.application.driving.drive import Drive
from waypost.application.driving.ledger import Ledger
from waypost.application.evidence.ports import RepositoryError
from waypost.application.evidence.work_folders import is_here
from waypost.application.workflows import leases
from waypost.domain.code import Code, CodeVersion, Untied, in_words
from waypost.domain.core.errors import NotFound, Refused
from waypost.domain.workflow.commands import Move
from waypost.domain.workflow.flow.jobs import with_jobs
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 10


class OtherCheckout(Refused):
    """The run's files are not here."""


def move_here(drive: Drive, run: Workflow, ledger: Ledger) -> None:
    """Make this project the work folder, unless the run's own folder is available."""
    if _is_at_hand(drive, run, ledger.code):
        return
    _require_at_rest(drive, run, ledger)
    folders = drive.workspace.work_folders
    found = folders.trees.snapshot(folders.project)
    if ledger.code is None:
        drive.audience.warn("The run is tied to no code, so this checkout could not be compared.")
    elif isinstance(found, Untied) or found.tree != ledger.code.tree:
        raise _refusal(run, _difference(drive, ledger.code, found))
    drive.execute(Move(folders.project, drive.shell.run_dir(drive.run_id), found))


def _is_at_hand(drive: Drive, run: Workflow, code: CodeVersion | None) -> bool:
    """Whether the run's folder is here. CI machines share paths, so its tree must be here too."""
    if not is_here(run):
        return False
    if code is None:
        return True
    with suppress(RepositoryError):
        kept = drive.workspace.work_folders.trees.kept(run.folder)
        return code.tree in kept and drive.worktrees.shares_repository(run.folder)
    return run.folder == drive.workspace.work_folders.project


def _require_at_rest(drive: Drive, run: Workflow, ledger: Ledger) -> None:
    lapsed = leases.lapsed(drive.workspace, drive.run_id, run, drive.shell.is_dead)
    busy = [v for v in leases.held(run) if v.holder and v.holder.driver and v.number not in lapsed]
    busy += [v for v in with_jobs(run) if drive.jobs.is_being_done(drive.run_id, run, v)]
    if visit := next(iter(busy), None):
        raise _refusal(run, f"Another driver is at work on '{visit.instance.key}' there.")
    if run.worktrees:
        key = next(iter(run.worktrees))
        raise _refusal(run, f"The work of '{key}' is in a worktree there, and is not merged yet.")
    if ledger.code and ledger.outdated_by:
        raise _refusal(
            run,
            f"Its files were not recorded after '{ledger.outdated_by}', so no checkout is known to "
            "have them. Resume it there, as far as its next gate.",
        )


def _difference(drive: Drive, wanted: CodeVersion, found: Code) -> str:
    lacks = f"This checkout does not have the run's files: {in_words(wanted)}."
    if isinstance(found, Untied):
        return f"{lacks} {found.reason}"
    how = "Commit and push them there, and check that commit out here."
    with suppress(NotFound, RepositoryError):
        changes = drive.workspace.work_folders.trees.changes(found.folder, wanted.tree, found.tree)
        how = f"It differs in {', '.join(change.path for change in changes[:MAX_NAMED])}."
    return f"{lacks} It has {in_words(found)}. {how}"


def _refusal(run: Workflow, why: str) -> OtherCheckout:
    return OtherCheckout("Other checkout", f"The run was last worked on in {run.folder}. {why}")
