"""Findings on where time and money go, and on how much is verified."""

from waypost.application.analytics.findings.case import Case, Finding
from waypost.application.wording import duration, money, percent, several, times
from waypost.projections.statistics.totals import StepTotals

NOTICEABLE_WORK_MS = 100
NOTICEABLE_WAIT_MS = 60_000
OVERDUE_MS = 86_400_000


def slowest(case: Case) -> Finding | None:
    """Find the slowest of the frequent steps. It uses the median, which an outlier cannot move."""
    timed = [step.time for step in case.steps.values() if step.time.count]
    usual = max((time.count for time in timed), default=0) / 20
    median = max((time.quantile(0.5) or 0 for time in timed if time.count >= usual), default=0)
    # Medians come from buckets, so steps can tie. The highest total time breaks the tie.
    found = case.worst(
        lambda s: s.time.total_ms * (s.time.count >= usual and s.time.quantile(0.5) == median)
    )
    alike = len({time.quantile(0.5) for time in timed}) < 2
    if not found or alike or median < NOTICEABLE_WORK_MS:
        return None
    name, step = found
    share = step.time.total_ms / sum(time.total_ms for time in timed)
    return Finding(
        topic="slowest",
        step=name,
        figure=duration(median),
        measure="typical work",
        headline=f"'{name}' is the slowest step",
        evidence=f"Over {several(step.time.count, 'timed visit')} it took {percent(share)} of all "
        f"working time, and {duration(step.time.longest_ms)} at the longest. "
        "Waiting and steps left open are not counted.",
        suggestion="Split it, or hand it what it now has to look for.",
        weight=round((0.15 + 0.2 * share) * min(median / 10_000, 1), 4),
    )


def costliest(case: Case) -> Finding | None:
    if not (found := case.worst(lambda s: s.cost_usd or 0)):
        return None
    name, step = found
    steps, cost = case.totals.steps.values(), step.cost_usd or 0
    known, done = sum(s.cost_usd or 0 for s in steps), sum(s.done for s in steps)
    unknown = done - sum(s.priced for s in steps)
    share = cost / max(known, cost)
    return Finding(
        topic="costliest",
        step=name,
        figure=money(cost),
        measure="spent",
        headline=f"'{name}' is the costliest step",
        evidence=f"That is {percent(share)} of the {money(known)} reported, "
        f"at {money(cost / step.priced)} a time."
        + (f" The cost of {unknown:,} of {several(done, 'step')} is unknown." if unknown else ""),
        suggestion="Give it less to read, or a cheaper model.",
        weight=round(0.15 + 0.2 * share, 4),
    )


def waiting(case: Case) -> Finding | None:
    """Find the step that waits longest for people. An unanswered wait counts up to now."""
    unanswered: dict[str, list[float]] = {}
    for name, ms in case.open_waits:
        if ms >= NOTICEABLE_WAIT_MS:
            unanswered.setdefault(name, []).append(ms)
    lost = {
        n: s.approvals.total_ms
        for n, s in case.steps.items()
        if _usual_wait(s) >= NOTICEABLE_WAIT_MS
    }
    lost |= {name: lost.get(name, 0) + sum(waits) for name, waits in unanswered.items()}
    if not lost:
        return None
    name = max(lost, key=lost.__getitem__)
    step, still = case.totals.steps.get(name) or StepTotals(), unanswered.get(name, [])
    refusals = f"said no {times(step.rejected)}" if step.rejected else "never said no"
    answers = step.approvals.count
    longest = max([step.approvals.longest_ms, *still])
    is_open = longest in still
    facts = [f"A person answered {times(answers)} and {refusals}."] if answers else []
    how_long = f"is {duration(longest)} so far" if is_open else f"was {duration(longest)}"
    facts.append(f"The longest wait {how_long}.")
    if is_open:
        suggestion = "Answer it in the console, and set notify so that someone hears of the next."
    elif step.rejected:
        suggestion = "Keep the gate, and set notify so that someone hears when a run waits."
    else:
        suggestion = "If the answer is always yes, let a check stand in for the gate."
    return Finding(
        topic="waiting",
        step=name,
        figure=duration(longest if is_open else _usual_wait(step)),
        measure="unanswered" if is_open else "typical wait",
        headline=f"Runs wait for a person at '{name}'",
        evidence=" ".join(facts),
        suggestion=suggestion,
        weight=0.45 if is_open and longest >= OVERDUE_MS else 0.18,
    )


def left_open(case: Case) -> Finding | None:
    found = case.worst(lambda s: s.left_open * (s.left_open >= max(2, s.time.count / 3)))
    if not found:
        return None
    name, step = found
    return Finding(
        topic="left_open",
        step=name,
        figure=percent(step.left_open / step.done),
        measure="left open",
        headline=f"'{name}' is often left open",
        evidence=f"In {step.left_open:,} of {several(step.done, 'visit')} the log was silent for "
        "over an hour, so their working time is unknown.",
        suggestion="If it waits for a person, make it a gate. If it is long work, split it.",
        weight=0.17,
    )


def unproven(case: Case) -> Finding | None:
    """Report a definition whose steps could have checks, but of which none was verified."""
    written = [step for name in case.outline.stages if (step := case.written(name))]
    done = sum(step.done for step in case.steps.values())
    if not written or not done or any(step.verified for step in case.steps.values()):
        return None
    observed = sum(step.observed for step in case.steps.values())
    unchecked = next((s.name for s in written if s.verify and s.name in case.steps), None)
    if unchecked and not case.steps[unchecked].done:
        return None
    return Finding(
        topic="unproven",
        step=unchecked,
        figure=f"0 of {done:,}",
        measure="verified",
        headline="No step is verified",
        evidence=f"The agent's word is all there is for {several(done - observed, 'step')} done."
        + (f" A hook saw it at work on {observed:,} more." if observed else ""),
        suggestion=f"'{unchecked}' has a check that has not run. Serve with --allow-verify."
        if unchecked
        else "Give the step that matters most a check.",
        edit="" if unchecked else "verify: {command: COMMAND}",
        weight=0.1,
    )


def _usual_wait(step: StepTotals) -> float:
    return step.approvals.quantile(0.5) or 0.0
