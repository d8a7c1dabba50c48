"""Scoring a definition's priors on runs that they have not seen."""

from collections.abc import Sequence

from msgspec.structs import asdict

from waypost.application.analytics.forecasts import definition_named
from waypost.application.eventstore import codec
from waypost.application.guidance.import_plan import imported_id
from waypost.application.guidance.past import PastRun, merged
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import Refused
from waypost.domain.core.events import ActionClosed
from waypost.domain.core.vocabulary import END
from waypost.projections.priors.projection import Priors
from waypost.projections.priors.scoring import Path, Score, first_order, score

HELD_BACK = 5
"""Without test runs, the latest fifth of the finished runs is held back for testing."""


class Evaluation(Score, frozen=True, kw_only=True):
    definition: str
    train_runs: int
    test_runs: int
    alphabet: int
    baseline: Score
    warnings: list[str]


def evaluate(workspace: Workspace, name: str, test: Sequence[PastRun] | None = None) -> Evaluation:
    """Score the priors, using the fold that normally serves them but only on the training runs."""
    outline = definition_named(workspace, name).outline
    runs = workspace.overview.rows(lambda overview: overview.runs).values()
    own = [run for run in runs if run.definition == name and not run.damaged]
    finished = sorted(((run.started_at, run.task), run.run_id) for run in own if run.finished)
    if test is None and len(finished) < 2:
        raise Refused(
            "Too few runs",
            f"A split needs two finished runs of '{name}', and there are {len(finished)}. "
            "Import some, or give --test FILE.",
        )
    latest = finished[-max(1, len(finished) // HELD_BACK) :] if test is None else []
    held_back = {run_id for _, run_id in latest}
    priors, paths = _learn(workspace, {run.run_id for run in own}, held_back)
    warnings = []
    if test is None:
        tests = [paths[run_id] for _, run_id in latest]
    else:
        test = merged(test)
        tests = [[(step.action, step.result) for step in run.steps] for run in test]
        if known := sum(imported_id(workspace, name, run.source) in paths for run in test):
            warnings.append(
                f"{known:,} of the test runs have the id of an imported run. "
                "If they are the same runs, these scores are too good."
            )
    train = [(paths[run.run_id], run.finished) for run in own if run.run_id not in held_back]
    alphabet = {END, *(step for path in (*paths.values(), *tests) for step, _ in path)}
    ours = score(
        name, tests, lambda trail, among: priors.next_on(trail, outline, 3, among, len(alphabet))
    )
    return Evaluation(
        **asdict(ours),
        definition=name,
        train_runs=len(train),
        test_runs=len(tests),
        alphabet=len(alphabet),
        baseline=score(name, tests, first_order(train, alphabet)),
        warnings=warnings,
    )


def _learn(
    workspace: Workspace, run_ids: set[str], held_back: set[str]
) -> tuple[Priors, dict[str, Path]]:
    priors, paths = Priors(), {run_id: Path() for run_id in run_ids}
    for page in workspace.pages():
        for record in (codec.decode(row) for row in page if row.originator_id in run_ids):
            if record.run_id not in held_back:
                priors.fold([record])
            if isinstance(record.event, ActionClosed):
                paths[record.run_id].append((record.event.step, record.event.result))
    return priors, paths
