"""What is counted for a definition and for each of its steps."""

from msgspec import Struct, field

from waypost.domain.events import ActionClosed, StepSkipped, Verdict
from waypost.domain.vocabulary import Kind
from waypost.projections.durations import Durations

MOST_NAMES = 20_000
MOST_REASONS = 20
OTHER = "(other)"
"""Takes the counts of names past a bound, since agents can invent names without end."""


def count(counts: dict[str, int], name: str, by: int = 1, most: int = MOST_NAMES) -> None:
    if name not in counts and len(counts) >= most:
        name = OTHER
    counts[name] = counts.get(name, 0) + by


class StepTotals(Struct, array_like=True):
    done: int = 0
    failed: int = 0
    verified: int = 0
    observed: int = 0
    retries: int = 0
    skipped: int = 0
    skipped_by_caller: int = 0
    eligible: int = 0
    followed: int = 0
    abandoned: int = 0
    cost_usd: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    time: Durations = field(default_factory=Durations)
    waits: Durations = field(default_factory=Durations)
    skip_reasons: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    outcomes: dict[str, int] = field(default_factory=dict)
    """How the runs that took this step turned out."""

    followers: dict[str, int] = field(default_factory=dict)

    def add_close(self, closed: ActionClosed, ms: float | None) -> None:
        self.done += 1
        if closed.result == "failed":
            self.failed += 1
        if closed.evidence == "verified":
            self.verified += 1
        elif closed.evidence == "observed":
            self.observed += 1
        self.retries += closed.retries
        if ms is not None:
            self.time.add(ms)
        if closed.waited_ms is not None:
            self.waits.add(closed.waited_ms)
        if cost := closed.cost:
            if cost.usd is not None:
                self.cost_usd = (self.cost_usd or 0.0) + cost.usd
            self.input_tokens += cost.input_tokens or 0
            self.output_tokens += cost.output_tokens or 0

    def add_skip(self, skipped: StepSkipped) -> None:
        self.skipped += 1
        self.skipped_by_caller += skipped.by == "caller"
        count(self.skip_reasons, skipped.reason[:200], most=MOST_REASONS)
        self.add_missing(skipped.missing)

    def add_missing(self, names: tuple[str, ...]) -> None:
        for name in names:
            count(self.missing, name)


class Totals(Struct, array_like=True):
    """All versions of a definition pool here. `digest` is that of the latest run."""

    definition: str
    kind: Kind
    digest: str
    runs: int = 0
    eligible: int = 0
    followed: int = 0
    never_shown: int = 0
    refused: int = 0
    outcomes: dict[str, int] = field(default_factory=dict)
    """Finished runs by outcome, "unknown" among them."""

    first_steps: dict[str, int] = field(default_factory=dict)
    last_steps: dict[str, int] = field(default_factory=dict)
    steps: dict[str, StepTotals] = field(default_factory=dict)

    def step(self, name: str) -> StepTotals:
        totals = self.steps.get(name)
        if totals is None:
            name = name if len(self.steps) < MOST_NAMES else OTHER
            totals = self.steps.setdefault(name, StepTotals())
        return totals

    def add_verdict(self, verdict: Verdict, followed: bool, step: str | None) -> None:
        """Count a verdict, and hold it to the account of `step` if the move concerned one."""
        self.eligible += 1
        self.followed += followed
        if not verdict.shown:
            self.never_shown += 1
        if step is not None:
            totals = self.step(step)
            totals.eligible += 1
            totals.followed += followed
