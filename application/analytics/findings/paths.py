"""Findings on where runs depart from the definition."""

from collections import Counter

from waypost.application.analytics.findings.case import RARE, Case, Finding, commonest, weigh
from waypost.application.wording import percent, several, times, uncoloured
from waypost.domain.core.vocabulary import END
from waypost.projections.statistics.intervals import clearly_below, of_rate
from waypost.projections.statistics.totals import OTHER, StepTotals, Version

_ENFORCED = "Runs are now under enforce, which refuses this."


def skipped(case: Case) -> Finding | None:
    """Find the most skipped step. Skips by agents rank above any number of skips by the rules."""
    found = _most_skipped(case, by_caller=True) or _most_skipped(case, by_caller=False)
    return found and _skips(case, "skipped", *found)


def ruled_out(case: Case) -> Finding | None:
    """Find the step that the rules skip most, if `skipped` named another."""
    chosen, found = _most_skipped(case, by_caller=True), _most_skipped(case, by_caller=False)
    is_other = chosen and found and found[0] != chosen[0]
    return _skips(case, "ruled_out", *found) if found and is_other else None


def _skips(case: Case, topic: str, name: str, step: StepTotals) -> Finding:
    chances, chosen = step.skipped + step.done, step.skipped_by_caller
    who = {0: "by a rule", step.skipped: "by the agent's choice"}.get(
        chosen, f"{chosen:,} by the agent's choice and the rest by a rule"
    )
    reason, given = commonest(step.skip_reasons)
    which = "The reason" if given == step.skipped else f"The commonest reason, given {times(given)}"
    why = f" {which}: “{uncoloured(reason)}”" if reason else ""
    by_agents = topic == "skipped" and chosen >= max(1, RARE * chances)
    suggestion, edit = _for_skips(case, name, by_agents)
    return Finding(
        topic=topic,
        step=name,
        figure=percent(step.skipped / chances),
        measure="skipped",
        headline=f"Agents skip '{name}'" if by_agents else f"The rules skip '{name}'",
        evidence=f"It was skipped {step.skipped:,} of {several(chances, 'time')}, {who}.{why}",
        suggestion=suggestion,
        edit=edit,
        weight=weigh(1.0 if by_agents else 0.4, step.skipped, chances),
    )


def missing_context(case: Case) -> Finding | None:
    lacking: dict[str, dict[str, StepTotals]] = {}
    for name, step in case.steps.items():
        for context, lacked in step.missing.items():
            if context != OTHER and lacked * 2 >= step.reached:
                lacking.setdefault(context, {})[name] = step
    if not lacking:
        return None
    context, lacked = commonest(
        {c: sum(s.missing[c] for s in lacking[c].values()) for c in lacking}
    )
    name = commonest({name: step.missing[context] for name, step in lacking[context].items()})[0]
    needed, others = sum(s.reached for s in lacking[context].values()), len(lacking[context]) - 1
    who = f"'{name}' and {several(others, 'other step')} need" if others else f"'{name}' needs"
    rest = len(lacking) - 1
    also = (
        f" So, often, {'was' if rest == 1 else 'were'} {several(rest, 'other name')}."
        if rest
        else ""
    )
    return Finding(
        topic="missing_context",
        step=name,
        figure=percent(lacked / needed),
        measure="without it",
        headline=f"Nobody supplies '{context}'"
        if lacked == needed
        else f"'{context}' is often missing",
        evidence=f"{who} it, and it was missing {lacked:,} of {several(needed, 'time')}.{also}",
        suggestion="Pass it in available_context, stop requiring it, or have a step give it.",
        edit=f"outputs: [{context}]",
        weight=weigh(0.7, lacked, needed),
    )


def abandoned(case: Case) -> Finding | None:
    ended = Counter({name: step.abandoned for name, step in case.steps.items()})
    # observed work has no defined end, so it cannot stall
    stalled = {} if case.observed_only else case.stalled
    lost = ended + Counter({name: n for name, n in stalled.items() if name in case.steps})
    name, runs = commonest(lost)
    if not runs or runs < RARE * case.totals.runs:
        return None
    quiet = runs - ended[name]
    how = f", counting {quiet:,} still open after a day of silence" if quiet else ""
    elsewhere = lost.total() - runs
    return Finding(
        topic="abandoned",
        step=name,
        figure=percent(runs / case.totals.runs),
        measure="of runs stop",
        headline=f"Runs are abandoned at '{name}'",
        evidence=f"{runs:,} of {several(case.totals.runs, 'run')} stopped there{how}. "
        + (
            f"All other steps together lost {elsewhere:,}."
            if elsewhere
            else "No other step lost one."
        ),
        suggestion="Ask for less at this step, or say what to do when it cannot be done.",
        weight=weigh(1.0, runs, case.totals.runs),
    )


def departed(case: Case) -> Finding | None:
    """Departures that the finding on skips does not already account for."""
    if case.totals.kind == "catalog":
        return _unwritten(case)
    told = _most_skipped(case, by_caller=True)
    found = case.worst(lambda s: 0 if told and s is told[1] else s.eligible - s.followed)
    if not found:
        return None
    name, step = found
    ignored, (other, chosen) = step.eligible - step.followed, commonest(step.instead)
    if ignored < max(2, 5 * RARE * step.eligible):
        return None
    taken = "ending the run" if other == END else f"'{other}'"
    return Finding(
        topic="departed",
        step=name,
        figure=percent(ignored / step.eligible),
        measure="not followed",
        headline=f"When '{name}' is recommended, runs go elsewhere",
        evidence=f"That happened {ignored:,} of {several(step.eligible, 'time')}. "
        f"The commonest choice was {taken}, {times(chosen)}.",
        suggestion="If that is a sound move, write it into the definition. "
        + (_ENFORCED if case.enforced else "If it is not, set mode to enforce."),
        weight=weigh(0.8, ignored, step.eligible),
    )


def edited(case: Case) -> Finding | None:
    """Report how the latest edit changed success or, if that is unclear, adherence."""
    versions = case.totals.versions
    old, new = (versions.get(digest) for _, digest in [(None, ""), (None, ""), *case.changes][-2:])
    if not old or not new:
        return None
    is_revert = new.number < old.number
    for what, unit, count in (("Success", "run", _successes), ("Adherence", "move", _followed)):
        before, after = count(old), count(new)
        if (fell := clearly_below(after, before)) or clearly_below(before, after):
            change = round(100 * after[0] / after[1]) - round(100 * before[0] / before[1])
            return Finding(
                topic="edited",
                step=None,
                figure=f"{change:+}",
                measure="points",
                headline=f"{what} {'fell' if fell else 'rose'} with "
                + (f"the return to version {new.number}" if is_revert else "the latest edit"),
                evidence=f"Version {new.number} has {_share(after, unit)}, and version "
                f"{old.number} had {_share(before, unit)}. The work may have changed too.",
                suggestion="Reread that edit, and undo it unless you meant this."
                if fell
                else "Keep it.",
                weight=0.8 if fell else 0.5 if what == "Success" else 0.2,
            )
    return None


def _unwritten(case: Case) -> Finding | None:
    """Find a frequent transition that the catalog does not suggest.

    Several steps may be suggested at once, so the departure is named by the step that it leaves.
    """
    strays = [
        (taken, name, other)
        for name, step in case.steps.items()
        if (suggested := case.outline.suggested.get(name))
        for other, taken in step.followers.items()
        if other not in (*suggested, OTHER) and taken >= max(2, 5 * RARE * step.done)
    ]
    if not strays:
        return None
    taken, name, other = max(strays)
    done = case.steps[name].done
    unseen = " Imported runs were never shown the catalog." if case.totals.never_shown else ""
    return Finding(
        topic="departed",
        step=name,
        figure=percent(taken / done),
        measure="go that way",
        headline=f"After '{name}' runs go to '{other}', which is not suggested",
        evidence=f"That happened {taken:,} of {several(done, 'time')}.{unseen}",
        suggestion=f"If that is a sound move, add it to '{name}'. "
        + (_ENFORCED if case.enforced else "If not, set mode to enforce."),
        edit=f"suggested_next: [{', '.join([*case.outline.suggested[name], other])}]",
        weight=weigh(0.8, taken, done),
    )


def _most_skipped(case: Case, by_caller: bool) -> tuple[str, StepTotals] | None:
    # a dialogue rightly skips a question whose answer it already has
    if case.totals.kind == "dialogue":
        return None

    def score(step: StepTotals) -> int:
        skips = step.skipped_by_caller if by_caller else step.skipped - step.skipped_by_caller
        return skips * (skips >= RARE * (step.skipped + step.done))

    return case.worst(score)


def _for_skips(case: Case, name: str, by_agents: bool) -> tuple[str, str]:
    written, step = case.written(name), case.steps[name]
    if not by_agents:
        if step.missing and commonest(step.skip_reasons)[0].startswith("Missing context"):
            return f"Supply '{commonest(step.missing)[0]}' earlier, or remove the step.", ""
        return "The rules pass over it. If it is seldom needed, move it out of the main path.", ""
    if written and written.required and case.enforced:
        return _ENFORCED, ""
    if written and not written.required:
        return "It is optional. Remove it, or if it matters, require it.", "required: true"
    if written and written.verify:
        return "Skipping it skips its check. Have waypost refuse that.", "mode: enforce"
    if written and case.totals.kind == "playbook":
        return "If it matters, set mode to enforce. If not, make it optional.", "required: false"
    if not written:
        return "Find out why it was passed over. If it does not matter, remove it.", ""
    return "If it matters, set mode to enforce. If not, remove it.", ""


def _successes(version: Version) -> tuple[int, int]:
    outcomes = version.results.outcomes
    return outcomes.get("success", 0), sum(outcomes.values()) - outcomes.get("unknown", 0)


def _followed(version: Version) -> tuple[int, int]:
    return version.tally.followed, version.tally.eligible


def _share(counts: tuple[int, int], unit: str) -> str:
    share = percent(counts[0] / counts[1], of_rate(*counts))
    return f"{share} over {several(counts[1], unit)}"
