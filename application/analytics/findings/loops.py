"""Findings on steps that fail, repeat, or correlate with failed runs."""

from collections.abc import Mapping

from waypost.application.analytics.findings.case import RARE, Case, Finding, weigh
from waypost.application.wording import percent, several, times
from waypost.domain.core.definition import Outline
from waypost.domain.core.vocabulary import as_context
from waypost.projections.statistics.intervals import of_rate
from waypost.projections.statistics.totals import LOOPING, MAX_ROUNDS, StepTotals

ENOUGH = 5
"""The fewest runs on each side of a comparison."""

CLEAR = 0.05
"""The least gap between two intervals. Among fifty steps, a smaller gap will occur by chance."""


def sending_back(case: Case) -> Finding | None:
    """Find the step that most often sends work back, or else the step that fails most."""
    found = _most_failed(case, with_way_back=True) or _most_failed(case, with_way_back=False)
    return found and _failures(case, "loop", *found)


def failing(case: Case) -> Finding | None:
    """Find the most failed step that sends no work back, if `sending_back` named another."""
    found = _most_failed(case, with_way_back=True) and _most_failed(case, with_way_back=False)
    return found and _failures(case, "failing", *found)


def _most_failed(case: Case, with_way_back: bool) -> tuple[str, StepTotals] | None:
    often = [(n, s) for n, s in case.steps.items() if s.failed >= max(1, RARE * s.done)]
    often.sort(key=lambda item: -item[1].failed)
    return next((it for it in often if bool(_way_back(case.outline, it[0])) == with_way_back), None)


def _failures(case: Case, topic: str, name: str, step: StepTotals) -> Finding:
    back, written = _way_back(case.outline, name), case.written(name)
    facts = [f"It failed {step.failed:,} of {several(step.done, 'time')}."]
    if step.caught and written:  # a routine checks its own steps, so nobody claimed anything
        facts.append(f"Its check disproved a claim of success {times(step.caught)}.")
    if step.rejected:
        facts.append(f"A person rejected it {times(step.rejected)}.")
    if fixed := sum(step.fixes.values()):
        facts.append(_rounds(step.fixes, fixed))
    if step.setbacks > fixed:
        facts.append(f"In {several(step.setbacks - fixed, 'run')} it has not passed since.")
    if step.capped:
        facts.append(f"The loop reached its cap {times(step.capped)}.")
    edit = ""
    if back:
        suggestion = f"Have '{back}' check its own work before it hands over."
    elif written and not written.on_failure:
        suggestion = "Send a failure back to the step that can mend it."
        edit = "on_failure: {goto: STEP, max: 3}"
    else:
        suggestion = "Read its failures in the log, and check for their cause a step earlier."
    return Finding(
        topic=topic,
        step=name,
        figure=percent(step.failed / step.done),
        measure="of tries fail",
        headline=f"'{name}' sends work back to '{back}'"
        if back
        else f"'{name}' is the step that fails most"
        if topic == "loop"
        else f"'{name}' fails, and no route sends the work back",
        evidence=" ".join(facts),
        suggestion=suggestion,
        edit=edit,
        weight=weigh(1.0, step.failed, step.done),
    )


def repeated(case: Case) -> Finding | None:
    """Find a loop whose runs do worse, or that departs from the definition."""
    looping = [item for item in case.steps.items() if item[1].looping_runs]
    looping.sort(key=lambda item: (not _loop_harms(case, item[1]), item[1].runs - item[1].done))
    for name, step in looping[:10]:
        harms = _loop_harms(case, step)
        expected = case.observed_only or step.failed or _on_written_loop(case.outline, name)
        if step.looping_runs < RARE * case.totals.runs or (expected and not harms):
            continue
        again = step.followers.get(name, 0)
        facts = [
            f"{step.looping_runs:,} of {several(case.totals.runs, 'run')} did it {LOOPING} times "
            f"or more, and the most was {step.most_rounds:,}."
        ]
        facts += [f"It came straight after itself {times(again)}."] if again else []
        facts += [_comparison(case, step.looping_outcomes)] if harms else []
        return Finding(
            topic="repeated",
            step=name,
            figure=percent(step.looping_runs / case.totals.runs),
            measure="of runs loop",
            headline=f"Runs go round and round on '{name}'",
            evidence=" ".join(facts),
            suggestion="Say in its description when to stop, and what to try next.",
            weight=weigh(0.9 if harms else 0.5, step.looping_runs, case.totals.runs),
        )
    return None


def risky(case: Case) -> Finding | None:
    if not (found := case.worst(lambda step: _shortfall(case, step.outcomes))):
        return None
    name, step = found
    succeeded, judged = _sides(case, step.outcomes)[0]
    return Finding(
        topic="risky",
        step=name,
        figure=percent(succeeded / judged),
        measure="succeed",
        headline=f"Runs that take '{name}' succeed less often",
        evidence=f"{several(judged, 'run')} with a known outcome took it. "
        + _comparison(case, step.outcomes),
        suggestion="Read a few of them. If the step is at fault, put a check before it.",
        weight=weigh(0.8, judged - succeeded, judged),
    )


def _way_back(outline: Outline, name: str) -> str | None:
    """Return the earlier step that a failure leads to, if a pass does not lead there too."""
    order, passed = list(outline.stages), outline.suggested.get(name, ())
    earlier = order[: order.index(name)] if name in order else []
    failed = outline.suggested.get(as_context(name, "failed"), ())
    return next((step for step in failed if step in earlier and step not in passed), None)


def _rounds(fixes: Mapping[int, int], fixed: int) -> str:
    most = several(max(fixes), "round") + (" or more" if max(fixes) == MAX_ROUNDS else "")
    if len(fixes) == 1:
        return f"{'The' if fixed == 1 else 'Each'} fix took {most}."
    mean = sum(rounds * often for rounds, often in fixes.items()) / fixed
    return f"A fix took {mean:.1f} rounds on average, and at worst {most}."


def _sides(case: Case, some: Mapping[str, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return (successes, known outcomes) for the given runs, and for all the others."""
    won, lost = some.get("success", 0), some.get("failure", 0)
    outcomes = case.totals.outcomes
    others_won, others_lost = outcomes.get("success", 0) - won, outcomes.get("failure", 0) - lost
    return (won, won + lost), (others_won, others_won + others_lost)


def _shortfall(case: Case, some: Mapping[str, int]) -> float:
    """Return a lower bound on how much less often these runs succeed, or 0 if it is small."""
    these, others = _sides(case, some)
    low, high = of_rate(*these), of_rate(*others)
    gap = high[0] - low[1] if low and high and min(these[1], others[1]) >= ENOUGH else 0.0
    return gap if gap >= CLEAR else 0.0


def _loop_harms(case: Case, step: StepTotals) -> bool:
    return _shortfall(case, step.looping_outcomes) > 0


def _comparison(case: Case, some: Mapping[str, int]) -> str:
    these, others = (percent(won / runs) for won, runs in _sides(case, some))
    return f"{these} of those succeeded, against {others} of the rest (a correlation only)."


def _on_written_loop(outline: Outline, name: str) -> bool:
    """Whether the definition leads back to a step, by a route on failure or any other."""
    seen: set[str] = set()
    ahead = [name]
    while ahead and name not in seen:
        step = ahead.pop()
        for context in (step, as_context(step, "failed")):
            ahead += (new := set(outline.suggested.get(context, ())) - seen)
            seen |= new
    return name in seen
