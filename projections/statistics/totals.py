"""What is counted for a definition and for each of its steps. Every count here is bounded."""

from datetime import datetime

from msgspec import field

from waypost.domain.core.events import ActionClosed, Cost, Paid, StepSkipped
from waypost.domain.core.vocabulary import Kind
from waypost.projections.statistics.durations import Durations
from waypost.projections.statistics.habits import Habits
from waypost.projections.statistics.results import Results
from waypost.projections.tables import Row

MAX_NAMES = 20_000
MAX_PATHS = 200_000
MAX_REASONS = 20
MAX_ROUNDS = 20
MAX_STRAYS = 100
MAX_DAYS = 1_000
MAX_VERSIONS = 50
OTHER = "(other)"
"""Collects the counts of names past the limit, since agents can invent any number of names."""

LOOPING = 3
"""A run that does a step this many times counts as looping."""


def count(counts: dict[str, int], name: str, by: int = 1, most: int = MAX_NAMES) -> int:
    """Add to a name's count, and return what it now is."""
    if name in counts:
        counts[name] = total = counts[name] + by
    elif len(counts) < most:
        counts[name] = total = by
    else:
        counts[OTHER] = total = counts.get(OTHER, 0) + by
    return total


class StepTotals(Row):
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
    """Working time. A visit that was left open is counted separately."""

    waits: Durations = field(default_factory=Durations)
    skip_reasons: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    outcomes: dict[str, int] = field(default_factory=dict)
    """How the runs that took this step turned out."""

    followers: dict[str, int] = field(default_factory=dict)
    instead: dict[str, int] = field(default_factory=dict)
    """What was done when this step was recommended and not taken."""

    reached: int = 0
    priced: int = 0
    left_open: int = 0
    left_open_ms: float = 0.0
    runs: int = 0
    looping_runs: int = 0
    looping_outcomes: dict[str, int] = field(default_factory=dict)
    most_rounds: int = 0
    setbacks: int = 0
    """Stretches of one or more failures. Those that ended in a pass are in `fixes`."""

    fixes: dict[int, int] = field(default_factory=dict)
    """For each number of failures, how often the step then passed."""

    caught: int = 0
    """Claims of success that a check disproved."""

    capped: int = 0
    rejected: int = 0
    approvals: Durations = field(default_factory=Durations)
    in_hand: int = 0
    last_done: int = 0
    """With `in_hand`, the open runs that are at this step and are not waiting."""

    def add_arrival(self, missing: tuple[str, ...]) -> None:
        self.reached += 1
        for name in missing:
            count(self.missing, name, most=MAX_REASONS)

    def add_close(self, closed: ActionClosed, ms: float | None, left_open: bool = False) -> None:
        self.done += 1
        if closed.result == "failed":
            self.failed += 1
            self.caught += closed.evidence == "verified" and closed.exit_code is None
        if closed.evidence == "verified":
            self.verified += 1
        elif closed.evidence == "observed":
            self.observed += 1
        self.retries += closed.retries
        if left_open:
            self.left_open += 1
            self.left_open_ms += ms or 0.0
        elif ms is not None:
            self.time.add(ms)
        if closed.waited_ms is not None:
            self.waits.add(closed.waited_ms)
        if closed.cost:
            self.add_cost(closed.cost)

    def add_cost(self, cost: Cost) -> None:
        if cost.usd is not None:
            self.cost_usd = (self.cost_usd or 0.0) + cost.usd
            self.priced += 1
        self.input_tokens += cost.input_tokens or 0
        self.output_tokens += cost.output_tokens or 0

    def add_round(self, nth: int) -> None:
        """Count that one run did this step for the nth time."""
        if nth == 1:
            self.runs += 1
        elif nth == LOOPING:
            self.looping_runs += 1
        if nth > self.most_rounds:
            self.most_rounds = nth

    def add_fix(self, rounds: int) -> None:
        rounds = min(rounds, MAX_ROUNDS)
        self.fixes[rounds] = self.fixes.get(rounds, 0) + 1

    def add_skip(self, skipped: StepSkipped) -> None:
        self.skipped += 1
        self.skipped_by_caller += skipped.by == "caller"
        count(self.skip_reasons, skipped.reason[:200], most=MAX_REASONS)


class Tally(Row):
    """The counts needed for adherence and the skip rate."""

    eligible: int = 0
    followed: int = 0
    done: int = 0
    skipped: int = 0


class Version(Row):
    """The runs of one digest. Versions are numbered in order of first appearance in the log."""

    number: int
    first_at: datetime
    runs: int = 0
    results: Results = field(default_factory=Results)
    tally: Tally = field(default_factory=Tally)


class Totals(Row):
    """The totals of some or all runs of a definition. `digest` identifies its current version."""

    definition: str
    kind: Kind
    digest: str
    runs: int = 0
    eligible: int = 0
    followed: int = 0
    never_shown: int = 0
    refused: int = 0
    results: Results = field(default_factory=Results)
    first_steps: dict[str, int] = field(default_factory=dict)
    last_steps: dict[str, int] = field(default_factory=dict)
    steps: dict[str, StepTotals] = field(default_factory=dict)
    paths: int = 0
    days: dict[int, Tally] = field(default_factory=dict)
    """By the ordinal of the date in UTC."""

    versions: dict[str, Version] = field(default_factory=dict)
    refused_turns: dict[str, StepTotals] = field(default_factory=dict)
    """A model's turns that were paid for and became no step, by the step that they asked for."""

    strays: dict[str, dict[str, int]] = field(default_factory=dict)
    """The moves from one step (or START) to another (or END) that were departures."""

    habits: Habits = field(default_factory=Habits)

    @property
    def outcomes(self) -> dict[str, int]:
        return self.results.outcomes

    def step(self, name: str) -> StepTotals:
        try:
            return self.steps[name]
        except KeyError:
            name = name if len(self.steps) < MAX_NAMES else OTHER
            return self.steps.setdefault(name, StepTotals())

    def tallies(self, digest: str, at: datetime) -> tuple[Tally, ...]:
        """Return the tallies for an event: its day's, and its version's unless that was dropped."""
        day = self.days.get(at.toordinal())
        if day is None:
            day = self.days[at.toordinal()] = Tally()
            if len(self.days) > MAX_DAYS:
                del self.days[min(self.days)]
        version = self.versions.get(digest)
        return (day, version.tally) if version else (day,)

    def add_path(self, before: str | None, step: str) -> None:
        followers = self.first_steps if before is None else self.step(before).followers
        if step not in followers:
            step = step if self.paths < MAX_PATHS else OTHER
            self.paths += step not in followers
        followers[step] = followers.get(step, 0) + 1

    def add_stray(self, before: str, step: str, by: int = 1) -> None:
        if before in self.steps or not before:
            count(self.strays.setdefault(before, {}), step, by, MAX_STRAYS)

    def add_refused_turn(self, paid: Paid) -> None:
        fits = paid.step in self.refused_turns or len(self.refused_turns) < MAX_NAMES
        turns = self.refused_turns.setdefault(paid.step if fits else OTHER, StepTotals())
        turns.done += 1
        turns.add_cost(paid.cost or Cost())
        if paid.duration_ms is not None:
            turns.time.add(paid.duration_ms)
