"""What the statistics mean: each rule looks at one definition and names at most one thing."""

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
"""These hold whether or not the work was on a process."""

WITHOUT_A_PROCESS = {
    "abandoned": "Read a few of them, to see what stopped them there.",
    "loop": "If its failures share a cause, put the remedy in the agent's instructions.",
    "repeated": "Tell the agent when to stop repeating it, and what to try next.",
    "risky": "Read a few of them, to see whether the step is a cause or a symptom.",
    "slowest": "Start here if these runs need to be quicker.",
    "costliest": "Start here if these runs need to be cheaper.",
}
"""The topics that hold for work which was only observed, with advice that edits no definition."""


def findings(case: Case) -> list[Finding]:
    """Those of the current version, the weightiest first."""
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
