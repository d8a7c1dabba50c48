"""What the figures mean: each rule looks at one definition and names at most one thing."""

from waypost.application.findings import effort, loops, paths
from waypost.application.findings.case import Case, Finding

__all__ = ["Case", "Finding", "findings"]

RULES = (
    paths.skipped,
    paths.missing_context,
    paths.abandoned,
    paths.departed,
    paths.edited,
    loops.failing,
    loops.repeated,
    loops.risky,
    effort.slowest,
    effort.costliest,
    effort.waiting,
    effort.left_open,
    effort.unproven,
)


def findings(case: Case) -> list[Finding]:
    """The weightiest first."""
    found = [finding for rule in RULES if (finding := rule(case))]
    return sorted(found, key=lambda finding: -finding.weight)
