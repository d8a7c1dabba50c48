"""How a coding agent worked, from what its imported calls did: edits, tests, commits and loops."""

from msgspec import field

from waypost.domain.core.events import ActionClosed, Cost
from waypost.projections.tables import Row

CHECKS = ("test", "lint", "build")
TRIES = 3
"""A check that fails this many times in a row is a loop."""


class Spent(Row):
    steps: int = 0
    usd: float = 0.0
    tokens: int = 0
    unpriced: int = 0
    """Steps with tokens and no price."""

    def add(self, more: "Spent", by: int = 1) -> None:
        self.steps += by * more.steps
        self.usd += by * more.usd
        self.tokens += by * more.tokens
        self.unpriced += by * more.unpriced


class Loops(Row):
    loops: int = 0
    runs: int = 0
    ended: int = 0
    """The loops in which the check finally passed."""
    most_rounds: int = 0
    spent: Spent = field(default_factory=Spent)
    """What was spent after each loop's first failure, up to its last try."""


class Habits(Row):
    """The habits of all of a definition's runs."""

    edited: int = 0
    untested: int = 0
    """Runs with no test after their last edit."""
    untested_spent: Spent = field(default_factory=Spent)
    left_failing: int = 0
    """Runs that edited, and whose last test came after that and failed."""
    tests: int = 0
    commits: int = 0
    """Commits that followed an edit."""
    untested_commits: int = 0
    checking: dict[str, int] = field(default_factory=dict)
    """How many runs tried each check."""
    loops: dict[str, Loops] = field(default_factory=dict)


class Streak(Row):
    failures: int = 0
    uncounted: Spent = field(default_factory=Spent)
    has_looped: bool = False


class Work(Row):
    """One run's work. It is counted as if each step were the last, as an import may extend it."""

    edited: bool = False
    untested: bool = False
    failing: bool = False
    spent: Spent = field(default_factory=Spent)
    streaks: dict[str, Streak] = field(default_factory=dict)


def spent_on(cost: Cost | None, steps: int = 1) -> Spent:
    cost = cost or Cost()
    tokens = (cost.input_tokens or 0) + (cost.output_tokens or 0)
    return Spent(steps, cost.usd or 0.0, tokens, bool(tokens) * (cost.usd is None))


def apply(work: Work, habits: Habits, closed: ActionClosed) -> None:
    spent, failed = spent_on(closed.cost), closed.result == "failed"
    _count(work, habits, -1)
    work.spent.add(spent)
    for streak in work.streaks.values():
        if streak.failures:
            streak.uncounted.add(spent)
    checks = [activity for activity in closed.does if activity in CHECKS]
    for n, activity in enumerate(closed.does, 1):
        if activity == "edit" and not (failed and n == len(closed.does)):
            work.edited = work.untested = True
        elif activity in ("test", "unseen"):  # a command that the log omits may have been a test
            work.untested, work.failing = False, failed and activity == "test"
            habits.tests += activity == "test"
        elif activity == "commit" and work.edited and not failed:
            habits.commits += 1
            habits.untested_commits += work.untested
    for check in CHECKS:
        if check in checks:
            _tried(work, habits, check, failed)
            if failed:  # one exit code cannot say which of several failed
                break
    _count(work, habits, 1)


def _count(work: Work, habits: Habits, by: int) -> None:
    habits.edited += by * work.edited
    habits.left_failing += by * (work.edited and work.failing and not work.untested)
    if work.untested:
        habits.untested += by
        habits.untested_spent.add(work.spent, by)


def _tried(work: Work, habits: Habits, check: str, failed: bool) -> None:
    if check not in work.streaks:
        habits.checking[check] = habits.checking.get(check, 0) + 1
    streak = work.streaks.setdefault(check, Streak())
    streak.failures += failed
    if streak.failures >= TRIES:
        loops = habits.loops.setdefault(check, Loops())
        loops.loops += failed and streak.failures == TRIES
        loops.runs += not streak.has_looped
        loops.ended += not failed
        loops.most_rounds = max(loops.most_rounds, streak.failures)
        loops.spent.add(streak.uncounted)
        streak.uncounted, streak.has_looped = Spent(), True
    if not failed:
        streak.failures, streak.uncounted = 0, Spent()
