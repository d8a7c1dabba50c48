"""Checking that a commit holds an attestation of its own files. It needs no store."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from waypost.application.evidence.attesting import with_untracked
from waypost.application.evidence.by_commit import runs_of_commit
from waypost.application.evidence.policy import last_word, shortcomings, way_back
from waypost.application.evidence.ports import (
    CommittedDefinitions,
    Revisions,
    Signatures,
)
from waypost.application.evidence.statement import FOLDER, Statement
from waypost.application.evidence.telling import statement_of
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import NotFound, Refused, WaypostError
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.variants import as_variant

MAX_BYTES = 50_000_000
"""The size limit of one attestation."""

MAX_NAMED = 10


class Problem(Struct, frozen=True):
    message: str


class Verdict(Struct, frozen=True):
    ok: bool
    problems: list[Problem]
    commit: str | None = None
    base: str | None = None
    tree: str | None = None
    run_id: str | None = None
    signer: str | None = None
    warnings: list[str] = []


class Committed(NamedTuple):
    name: str
    content: bytes
    statement: Statement
    signature: str | None

    @property
    def playbook(self) -> str:
        return self.statement.predicate.playbook.name


class CommitChecker:
    def __init__(
        self,
        workspace: Workspace,
        revisions: Revisions,
        definitions: CommittedDefinitions,
        signatures: Signatures,
    ) -> None:
        self._workspace = workspace
        self._project = workspace.work_folders.project
        self._revisions = revisions
        self._definitions = definitions
        self._signatures = signatures

    def check(
        self,
        playbook: str,
        revision: str = "HEAD",
        base: str | None = None,
        approved: bool = False,
        signers: str | None = None,
        use_store: bool = True,
    ) -> Verdict:
        """Check a commit. `signers` is an allowed-signers file, relative to the project, at the
        base."""
        revisions, project = self._revisions, self._project
        commit = revisions.resolve(project, revision)
        if base is None:
            default = revisions.resolve(project, revisions.default_branch(project))
            base = revisions.merge_base(project, commit, default)
        base, tree = revisions.resolve(project, base), revisions.tree(project, commit)
        found, unreadable = self._attestations(commit)
        matching = [e for e in found if e.statement.tree == tree and e.playbook == playbook]
        digests = {each.statement.predicate.playbook.digest for each in matching}
        process = self._playbook(base, playbook, digests)
        if isinstance(process, str) or not matching:
            why = (
                process if isinstance(process, str) else self._why_none(found, playbook, base, tree)
            )
            return Verdict(
                False, [Problem(each) for each in (why, *unreadable)], commit, base, tree
            )
        verdicts = []
        for each in matching:
            signer, problems = self._signer(each, base, signers) if signers else (None, [])
            followed = self._followed(each.statement, process, base)
            problems += (
                [followed]
                if isinstance(followed, str)
                else shortcomings(each.statement, followed, approved)
            )
            problems += self._against_log(each.statement) if use_store else ()
            run_id = each.statement.predicate.run.id
            told = [Problem(message) for message in dict.fromkeys(problems)]
            warnings = [] if told else self._edits(commit, base, process)
            warnings += _choice(each.statement) if approved and not told else []
            verdicts.append(Verdict(not told, told, commit, base, tree, run_id, signer, warnings))
        return min(verdicts, key=lambda verdict: len(verdict.problems))

    def runs_of(self, revision: str) -> list[str]:
        """The runs whose work a commit holds."""
        return runs_of_commit(self._workspace, self._revisions, revision)

    def _attestations(self, commit: str) -> tuple[list[Committed], list[str]]:
        """Return a commit's attestations, latest first, and an error for each invalid file."""
        found, unreadable = [], []
        with self._revisions.export(self._project, commit, [FOLDER]) as copy:
            for path in sorted(Path(copy, FOLDER).glob("*.json")):
                name, signature = f"{FOLDER}/{path.name}", path.with_suffix(".json.sig")
                if not path.is_file() or path.stat().st_size > MAX_BYTES:
                    unreadable.append(f"{name} is no file of at most {MAX_BYTES:,} bytes.")
                    continue
                content = path.read_bytes()
                try:
                    statement = msgspec.json.decode(content.decode("utf-8-sig"), type=Statement)
                except (ValueError, msgspec.DecodeError, RecursionError) as error:
                    unreadable.append(f"{name} is no attestation: {error}.")
                    continue
                signed = signature.read_text("ascii", "replace") if signature.is_file() else None
                found.append(Committed(name, content, statement, signed))
        found.sort(key=lambda each: -each.statement.predicate.run.finished_at.timestamp())
        return found, unreadable

    def _playbook(self, revision: str, name: str, digests: set[str]) -> Process | str:
        """The playbook at a revision, or why it is missing. Its own folder is tried first."""
        for whole in (False, True):
            survey = self._definitions.survey(revision, whole)
            found = survey.found.get(name)
            if found and (found.definition.digest in digests or not digests):
                break
        if found and isinstance(found.definition, Process):
            return found.definition
        broken = (p for p in survey.problems if p.severity == "error" and name in Path(p.path).name)
        if problem := next(broken, None):
            where = f"{Path(problem.path).name}:{problem.line}"
            return f"The base's '{name}' cannot be read: {where}: {problem.message}"
        others = f"It has: {_some(list(survey.found))}."
        if not survey.found:
            others = f"It has none in {self._project}. Name another folder with --project."
        return (
            f"The base, {revision[:12]}, has no playbook '{name}'. {others} A new playbook must "
            "be merged first, on its own."
        )

    def _followed(self, statement: Statement, current: Process, base: str) -> Process | str:
        """The playbook that the run followed. An experiment's variant must be in the base too."""
        told = statement.predicate.playbook
        if told.variant is None or told.digest == current.digest:
            return current
        if isinstance(variant := self._definitions.in_file(base, told.variant), Process):
            return as_variant(current, variant)
        return (
            f"The run followed an experiment's variant, {told.variant}, which the base lacks. "
            "Merge that file first."
        )

    def _edits(self, commit: str, base: str, at_base: Process) -> list[str]:
        if commit == base:
            return [
                "The commit is its own base, so an edit of the playbook or of the signers would "
                "go unnoticed. Name the commit before the change with --base."
            ]
        now = self._playbook(commit, at_base.name, {at_base.digest})
        if isinstance(now, Process) and now.digest == at_base.digest:
            return []
        return [f"This change also edits '{at_base.name}', which later changes will be held to."]

    def _why_none(self, found: list[Committed], playbook: str, base: str, tree: str) -> str:
        earlier = self._revisions.files(self._project, base, FOLDER)
        new = (e.statement for e in found if e.playbook == playbook and e.name not in earlier)
        if (latest := next(new, None)) is None:
            others = sorted({f"'{e.playbook}'" for e in found if e.statement.tree == tree})
            only = f", only of {_some(others)}" if others else ""
            return (
                f"The commit holds no attestation of '{playbook}' for its files{only}. Run the "
                f"playbook, then `waypost attest RUN`, and commit {FOLDER}/."
            )
        run_id, untracked = latest.predicate.run.id, latest.predicate.untracked
        hint = f" Those included the untracked {_some(untracked)}." if untracked else ""
        with suppress(WaypostError):  # the run's tree is only in the clone where it was made
            changes = self._workspace.work_folders.trees.changes(self._project, latest.tree, tree)
            hint = f" They differ in: {_some([change.path for change in changes])}."
        return (
            f"The commit's files are not those that run {run_id} finished on.{hint} Commit exactly "
            f"those, or {way_back(latest)}."
        )

    def _signer(self, each: Committed, base: str, signers: str) -> tuple[str | None, list[str]]:
        allowed = self._revisions.read(self._project, base, signers)
        if allowed is None:
            return None, [f"The base has no file {signers}. Merge the list of signers first."]
        remedy = f"`waypost attest {each.statement.predicate.run.id} --sign KEY` signs it."
        if each.signature is None:
            return None, [f"{each.name} is not signed. {remedy}"]
        try:
            return self._signatures.verify(each.content, each.signature, allowed), []
        except Refused as refusal:
            return None, [f"{each.name}: {refusal.message} {remedy}"]

    def _against_log(self, statement: Statement) -> Iterator[str]:
        runs, told = self._workspace.runs, statement.predicate
        if not self._workspace.log.max_notification_id():
            return
        try:
            logged = statement_of(runs, told.run.id, told.notes is not None, told.run.version)
        except NotFound:
            yield (
                f"This store has no run {told.run.id}. If the run was recorded in another, name "
                "that with --store, or pass --no-store."
            )
            return
        except WaypostError as error:
            yield f"The log does not bear the attestation out. {error.message}"
            return
        if logged != with_untracked(statement, []):
            yield f"The attestation differs from the log. Run `waypost attest {told.run.id}` again."
        elif (outcome := runs.current(told.run.id).run.outcome) != told.run.outcome:
            yield (
                f"The log now gives run {told.run.id} the outcome {outcome or 'unknown'}. Once "
                "it is a success, attest it again."
            )


def _choice(statement: Statement) -> list[str]:
    """Warn if the approval is an answer to a question, since even an option like "no" passes."""
    answer = last_word(statement)
    if not answer or answer.option.lower() in ("", "approve"):
        return []
    return [f"What counts as the approval is the answer '{answer.option}' to '{answer.instance}'."]


def _some(paths: list[str]) -> str:
    more = f" and {rest:,} more" if (rest := len(paths) - MAX_NAMED) > 0 else ""
    return ", ".join(paths[:MAX_NAMED]) + more
