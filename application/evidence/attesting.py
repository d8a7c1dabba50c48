"""Writing a run's attestation, and signing it."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.evidence.policy import last_gate, shortcomings, way_back
from waypost.application.evidence.ports import AttestationFiles, Signatures
from waypost.application.evidence.statement import Statement
from waypost.application.evidence.telling import statement_of
from waypost.application.evidence.work_folders import is_here
from waypost.application.workspace import Workspace
from waypost.domain.code import CodeVersion
from waypost.domain.core.run import Run
from waypost.domain.workflow.state import Workflow


class Attested(Struct, frozen=True):
    run_id: str
    path: str
    tree: str
    signed: bool
    warnings: list[str]
    statement: Statement


class Attester:
    def __init__(
        self, workspace: Workspace, caller: Caller, files: AttestationFiles, signatures: Signatures
    ) -> None:
        self._runs = workspace.runs
        self._folders = workspace.work_folders
        self._caller = caller
        self._files = files
        self._signatures = signatures

    def attest(self, run_id: str, key: str | None = None, with_notes: bool = False) -> Attested:
        """Write the attestation, unless an equal one exists. `key` is the path of an SSH key."""
        run_id = self._runs.resolve(run_id)
        statement, run = (
            statement_of(self._runs, run_id, with_notes),
            self._runs.current(run_id).run,
        )
        folder, name = self._folders.of(run), f"{run_id}.json"
        content = self._files.read(folder, name)
        if content and (written := _if_alike(content, statement)):
            statement, signature = written, self._files.read(folder, f"{name}.sig")
        else:
            is_committed = bool(_own_branch(run))
            untracked = (
                [] if is_committed else self._folders.trees.untracked(folder, statement.tree)
            )
            statement, signature = with_untracked(statement, untracked), None
        # Encode it again, since a checkout may have changed the file's line endings.
        content = msgspec.json.format(msgspec.json.encode(statement)) + b"\n"
        if key:
            signature = self._signatures.sign(content, key).encode()
        if signature:
            self._files.write(folder, f"{name}.sig", signature)
        else:
            self._files.remove(folder, f"{name}.sig")
        path = self._files.write(folder, name, content)
        warnings = [*self._warnings(statement, run)]
        return Attested(run_id, path, statement.tree, bool(signature), warnings, statement)

    def _warnings(self, statement: Statement, run: Run) -> Iterator[str]:
        told = statement.predicate
        playbook = self._runs.current((told.refreshes or told.run).id).run.definition
        refused = [*shortcomings(statement, playbook, needs_approval=False)]
        for each in shortcomings(statement, playbook, bool(last_gate(statement))):
            yield f"`check-commit{' --approved' * (each not in refused)}` will refuse it. {each}"
        here, branch = self._folders.code(run, self._caller), _own_branch(run)
        if isinstance(here, CodeVersion) and here.tree != statement.tree:
            if branch not in ("", here.branch):
                yield (
                    f"The run's files are on the branch {branch}, and this checkout has others. "
                    f"Run `git switch {branch}`, and commit the attestation there. If you have "
                    f"merged that branch here, {way_back(statement)}."
                )
            else:
                yield (
                    "The files have changed since the run finished, so a commit of them will be "
                    f"refused. Put them back, or {way_back(statement)}."
                )
        if store := self._folders.trees.unignored_store(self._folders.of(run)):
            yield (
                f"Git does not ignore the store, {store}, which holds every run's tasks and "
                "notes. Keep it out of the commit. `waypost init` has git ignore it."
            )


def _own_branch(run: Run) -> str:
    """Return the branch that holds a run's work, once the driver has removed its worktree."""
    return run.branch if isinstance(run, Workflow) and not is_here(run) else ""


def with_untracked(statement: Statement, untracked: list[str]) -> Statement:
    return replace(statement, predicate=replace(statement.predicate, untracked=untracked))


def _if_alike(content: bytes, statement: Statement) -> Statement | None:
    """Return the statement in a file if it matches this one.

    The lists of untracked files are not compared, since those may have been committed since.
    """
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        written = msgspec.json.decode(content, type=Statement)
        return written if with_untracked(written, []) == statement else None
    return None
