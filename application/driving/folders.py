"""Creating, committing and removing a driven run's worktrees, and those of its isolated steps."""

import re
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from threading import Event

from waypost.application.driving.drive import Drive
from waypost.application.driving.ledger import Ledger
from waypost.application.driving.moving import move_here
from waypost.application.driving.worktrees import Worktree
from waypost.application.evidence.work_folders import is_here
from waypost.application.wording import one_line
from waypost.application.workflows.ports import Site
from waypost.domain.code import Untied, has_changed
from waypost.domain.core.errors import NotFound, Refused
from waypost.domain.workflow.commands import Isolate, Move
from waypost.domain.workflow.flow.jobs import Script
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.state import Workflow

SETUP_TAIL_BYTES = 3_000


def slug(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9]+", "-", text)[:40].strip("-") or "x"


class Folders:
    def __init__(self, drive: Drive, ledger: Ledger) -> None:
        self._drive = drive
        self._ledger = ledger
        self._worktrees = drive.worktrees
        self._trees = drive.workspace.work_folders.trees
        self._copying: set[str] = set()

    def enter(self, run: Workflow) -> None:
        """Make sure that the run has a work folder on this machine."""
        drive = self._drive
        if run.moved or not run.branch:
            move_here(drive, run, self._ledger)
            return
        made = self._worktrees.create(drive.run_id, run.branch, drive.terms.copy, run.start_commit)
        if not run.start_commit and has_changed(run.code, self._trees.snapshot(made.folder)):
            drive.audience.warn("The worktree starts from your last commit, without your changes.")
        self._set_up(made, run, drive.interrupted)
        run_dir, found = drive.shell.run_dir(drive.run_id), self._trees.snapshot(made.folder)
        drive.execute(Move(made.folder, run_dir, found, run.branch))

    @cached_property
    def can_isolate(self) -> bool:
        code = self._trees.snapshot(self._drive.current().run.folder)
        if isinstance(code, Untied):
            self._drive.audience.warn(f"Isolated steps are done one at a time. {code.reason}")
        return not isinstance(code, Untied)

    @property
    def is_copying(self) -> bool:
        return bool(self._copying)

    def isolating(self, run: Workflow, instance: Instance) -> Callable[[Event], None]:
        """Return a task that gives an instance its worktree. The name is the same after a kill."""
        drive, earlier = self._drive, len(self._ledger.worktrees.get(instance.key, ()))
        mark = sha256(f"{instance.key} {earlier}".encode()).hexdigest()[:6]
        name = f"{drive.run_id}-{slug(instance.key)}-{mark}"
        source = run.worktree_of(instance.parent) or run.folder
        self._copying.add(name)

        def isolate(cancel: Event) -> None:
            try:
                made = self._worktrees.isolate(name, source, drive.terms.copy)
            finally:
                self._copying.discard(name)
            try:
                self._set_up(made, run, cancel)
            except NotFound:  # another driver has made, used and removed it meanwhile
                return
            found = self._trees.snapshot(made.folder)
            drive.execute(Isolate(instance.key, name, made.folder, found))

        return isolate

    def commit(self, run: Workflow) -> str:
        """Commit the work in the run's own worktree, if it has one, and return the branch."""
        run_id = self._drive.run_id
        is_in_worktree = run.moved and run.branch and is_here(run)
        if not is_in_worktree or all(each.name != run_id for each in self._worktrees.listing()):
            return run.branch if run.moved else ""
        subject = one_line(run.task, 72) or f"Carry out {run.definition.name}"
        body = f"Made by run {run_id} of the waypost playbook {run.definition.name}."
        return self._worktrees.commit(run_id, f"{subject}\n\n{body}").branch or run.branch

    def tidy(self, run: Workflow) -> list[Worktree]:
        """Remove the finished worktrees, and return the isolated ones whose work is unmerged."""
        run_id, run_dir = self._drive.run_id, self._run_dir(run)
        given = {name for names in self._ledger.worktrees.values() for name in names}
        in_use = {each.name: key for key, each in run.worktrees.items()}
        unmerged = []
        for each in self._worktrees.listing() if run.definition.isolates else ():
            if not each.name.startswith(f"{run_id}-") or not (run.finished or each.name in given):
                continue
            if each.name not in in_use or run.outcome == "success":
                unmerged += [] if self._worktrees.remove(each.name, run_dir) else [each]
            elif run.finished:  # a retry would continue in it
                unmerged.append(each)
        if run.branch and run.outcome == "success" and not self._worktrees.remove(run_id, run_dir):
            self._drive.audience.warn(f"The worktree {run.folder} holds more work, so it stays.")
        return unmerged

    def _run_dir(self, run: Workflow) -> str:
        run_dir = self._drive.jobs.run_dir(self._drive.run_id, run)
        self._drive.shell.make_run_dir(run_dir)
        return run_dir

    def _set_up(self, worktree: Worktree, run: Workflow, cancel: Event) -> None:
        drive = self._drive
        for entry in worktree.not_found:
            drive.audience.warn(f"[worktree] copy names '{entry}', which matches no ignored file.")

        def run_setup() -> None:
            site = Site(drive.run_id, worktree.folder, self._run_dir(run))
            ran = drive.shell.run(
                site, Script(drive.terms.setup, {}, None), SETUP_TAIL_BYTES, cancel
            )
            if ran is None or ran.problem:
                why = ran.problem if ran else "It was cut short."
                raise Refused("Setup failed", f"[worktree] setup failed in {site.folder}. {why}")

        self._worktrees.set_up(worktree.name, run_setup if drive.terms.setup else None)
