"""Writing a run's attestation, and signing it."""

from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from waypost.application.caller import Caller
from waypost.application.evidence.ports import AttestationFiles, Signatures
from waypost.application.evidence.statement import Statement
from waypost.application.evidence.telling import statement_of
from waypost.application.workspace import Workspace
from waypost.domain.code import tree_of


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
        """`key` is the path of an SSH key. A file that already says the same is left as it is."""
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
            untracked = self._folders.trees.untracked(folder, statement.tree)
            statement, signature = with_untracked(statement, untracked), None
            content = msgspec.json.format(msgspec.json.encode(statement)) + b"\n"
        if key:
            signature = self._signatures.sign(content, key).encode()
        if signature:
            self._files.write(folder, f"{name}.sig", signature)
        else:
            self._files.remove(folder, f"{name}.sig")
        path = self._files.write(folder, name, content)
        warnings = _warnings(statement, tree_of(self._folders.code(run, self._caller)))
        return Attested(run_id, path, statement.tree, bool(signature), warnings, statement)


def with_untracked(statement: Statement, untracked: list[str]) -> Statement:
    return replace(statement, predicate=replace(statement.predicate, untracked=untracked))


def _if_alike(content: bytes, statement: Statement) -> Statement | None:
    """Files that were untracked then may have been committed since."""
    with suppress(msgspec.DecodeError):
        written = msgspec.json.decode(content, type=Statement)
        return written if with_untracked(written, []) == statement else None
    return None


def _warnings(statement: Statement, tree_now: str | None) -> list[str]:
    run, warnings = statement.predicate.run, []
    if run.outcome is None:
        warnings.append(
            "The run's outcome is unknown, so `check-commit` will refuse it. Give it with "
            f"`waypost finish {run.id} --outcome success`, then attest again."
        )
    elif run.outcome != "success":
        warnings.append(f"The run's outcome is {run.outcome}, so `check-commit` will refuse it.")
    if tree_now not in (None, statement.tree):
        warnings.append(
            "The files have changed since the run finished, so a commit of them will be refused. "
            f"`waypost attest {run.id} --refresh` checks them as they are."
        )
    return warnings
