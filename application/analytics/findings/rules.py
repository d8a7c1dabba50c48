"""The rules that turn statistics into findings. Each reports at most one for a definition."""

from msgspec.structs import replace

from waypost.application.analytics.findings import effort, habits, loops, paths
from waypost.application.analytics.findings.case import Case, Finding

__all__ = ["Case", "Finding", "findings"]

RULES = (
    paths.skipped,
    paths.ruled_out,
    paths.missing_context,
    paths.abandoned,
    paths.departed,
    paths.edited,
    loops.sending_back,
    loops.failing,
    loops.repeated,
    loops.risky,
    effort.slowest,
    effort.costliest,
    effort.waiting,
    effort.left_open,
    effort.unproven,
)
OF_ANY_WORK = (habits.untested, habits.untested_commits, habits.stuck)
"""These rules apply whether or not the work followed a process."""

WITHOUT_A_PROCESS = {
    "abandoned": "Read a few of them, to see what stopped them there.",
    "loop": "If its failures share a cause, put the remedy in the agent's instructions.",
    "repeated": "Tell the agent when to stop repeating it, and what to try next.",
    "risky": "Read a few of them, to see whether the step is a cause or a symptom.",
    "slowest": "Start here if these runs need to be quicker.",
    "costliest": "Start here if these runs need to be cheaper.",
}
"""The topics that apply to observed work, each with advice that needs no definition."""


def findings(case: Case) -> list[Finding]:
    """Return the findings for the current version, most important first."""
    if case.current:
        case = replace(case, totals=replace(case.current, versions=case.totals.versions))
    found = [finding for rule in RULES if (finding := rule(case))]
    if case.observed_only:
        found = [
            replace(finding, suggestion=WITHOUT_A_PROCESS[finding.topic], edit="")
            for finding in found
            if finding.topic in WITHOUT_A_PROCESS
        ]
    found += [finding for rule in OF_ANY_WORK if (finding := rule(case))]
    return sorted(found, key=lambda finding: -finding.weight)
