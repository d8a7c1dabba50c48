"""Findings on how coding agents worked outside any process: tests, commits and loops."""

from waypost.application.analytics.findings.case import RARE, Case, Finding, weigh
from waypost.application.wording import money, percent, several, times
from waypost.projections.statistics.habits import TRIES, Habits, Spent

_NAMES = {"test": "the tests", "lint": "the linter", "build": "the build"}
_START = "waypost init"
_FIRST = 0.5
"""These findings matter more than counts of tool calls, so they rank above most of those."""


def untested(case: Case) -> Finding | None:
    habits = case.totals.habits
    if not habits.untested or habits.untested < RARE * habits.edited:
        return None
    facts = [f"Of {several(habits.edited, 'run')} that edited code, {habits.untested:,} did so."]
    facts += [f"Those took {_amount(habits.untested_spent)}."]
    if habits.left_failing:
        facts.append(f"Another {habits.left_failing:,} ended with the tests failing.")
    return Finding(
        topic="untested",
        step=None,
        figure=percent(habits.untested / habits.edited),
        measure="end untested",
        headline="The agent ends with no test after its last edit",
        evidence=" ".join(facts + _caveat(habits)),
        suggestion="Use the starter 'fix-a-bug' or 'feature', in which waypost runs the tests "
        "itself before a run can end.",
        edit=_START,
        weight=_FIRST + weigh(0.5, habits.untested, habits.edited),
    )


def untested_commits(case: Case) -> Finding | None:
    habits = case.totals.habits
    blind = habits.untested_commits
    if not blind or blind < RARE * habits.commits:
        return None
    fact = (
        f"Of {several(habits.commits, 'commit')} that followed an edit of code, {blind:,} had none."
    )
    return Finding(
        topic="untested_commit",
        step=None,
        figure=percent(blind / habits.commits),
        measure="of commits are untested",
        headline="The agent commits with no test after its last edit",
        evidence=" ".join([fact, *_caveat(habits)]),
        suggestion="Use the starter 'fix-a-bug', whose tests run again if the code changes. "
        "`waypost check-commit` can then refuse a commit that was not tested.",
        edit=_START,
        weight=_FIRST + weigh(0.5, blind, habits.commits),
    )


def stuck(case: Case) -> Finding | None:
    habits = case.totals.habits
    if not habits.loops:
        return None
    check, found = max(habits.loops.items(), key=lambda item: item[1].spent.steps)
    tried = habits.checking[check]
    facts = [
        f"In {found.runs:,} of {several(tried, 'run')} that ran {_NAMES[check]}, {TRIES} or more "
        f"tries failed in a row. That happened {times(found.loops)}, "
        f"and the longest was {found.most_rounds:,} tries.",
        f"Going round took {_amount(found.spent)}.",
    ]
    if left := found.loops - found.ended:
        facts.append(f"No try passed in the end {times(left)}.")
    return Finding(
        topic="stuck",
        step=None,
        figure=percent(found.runs / tried),
        measure="of runs loop",
        headline=f"The agent goes round and round on {_NAMES[check]}",
        evidence=" ".join(facts),
        suggestion="Use the starter 'fix-a-bug', which caps the rounds and then asks a person.",
        edit=_START,
        weight=_FIRST + weigh(0.4, found.runs, tried),
    )


def _amount(spent: Spent) -> str:
    steps = several(spent.steps, "step")
    if not spent.tokens and spent.usd < 1e-6:
        return f"{steps}, at a cost that the logs do not give"
    tokens = f", {several(spent.tokens, 'token')}" if spent.tokens else ""
    if spent.usd < 1e-6:
        return f"{steps}{tokens}, at an unknown price"
    return f"{steps}{tokens} and {'at least ' if spent.unpriced else ''}{money(spent.usd)}"


def _caveat(habits: Habits) -> list[str]:
    advice = "If yours go by another command, add it to `shell_commands` in the settings."
    return [] if habits.tests else ["No test was seen at all.", advice]
