"""Finding the runs whose work is in a commit, so that an outcome can be set by commit."""

from contextlib import suppress
from pathlib import PurePath

from waypost.application.evidence.ports import Revisions
from waypost.application.evidence.statement import FOLDER
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import NotFound
from waypost.domain.workflow.process import Process


def runs_of_commit(workspace: Workspace, revisions: Revisions, revision: str) -> list[str]:
    """Find the runs whose attestation the commit adds, that ended on its files, or that made it."""
    project = workspace.work_folders.project
    commit = revisions.resolve(project, revision)
    tree, attested = revisions.tree(project, commit), set(revisions.files(project, commit, FOLDER))
    with suppress(NotFound):  # the first commit has no parent
        attested -= set(revisions.files(project, revisions.resolve(project, f"{commit}^"), FOLDER))
    ids, found = {PurePath(path).stem for path in attested}, []
    for run in workspace.overview.rows(lambda overview: overview.runs).values():
        made = set(run.ended_on or ()) - set(run.began_on or ()) if run.finished else set()
        if run.run_id in ids or made & {tree, commit}:
            pinned = workspace.pinned.get(run.digest)
            link = pinned.refreshes if isinstance(pinned, Process) else None
            found.append(link.run_id if link else run.run_id)
    if not found:
        raise NotFound(
            "No run",
            f"No run finished on the files of {commit[:12]}, and it adds no run's attestation. "
            "For a revert, name the commit that was reverted.",
        )
    return list(dict.fromkeys(found))
