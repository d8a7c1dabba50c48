"""What happens when a kept check fails on a later run."""

from waypost.domain.workflow.flow.closing import close
from waypost.domain.workflow.flow.decision import Decision
from waypost.domain.workflow.flow.following import follow, reopen, resume_groups, stop
from waypost.domain.workflow.flow.keeping import MAX_RECHECKS, outdated, rerun_kept_checks
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.progress import Work

_UNSETTLED = (
    f"It must still hold at the end, but the files changed during each of {MAX_RECHECKS} tries. "
    "If it writes files, have git ignore them."
)


def may_succeed(decision: Decision) -> bool:
    """Whether every kept check holds for the current files. If not, rerun or fail a stale one."""
    if rerun_kept_checks(decision):
        return False
    if not (unsettled := outdated(decision.run)):
        return True
    instance = unsettled[0].instance
    _fail_again(decision, instance, Work("failed", _UNSETTLED))
    stop(decision, instance, f"'{instance.key}' failed. {_UNSETTLED}")
    return False


def regress(decision: Decision, instance: Instance, work: Work) -> None:
    """Fail a step that had passed. It takes its route, or with none is reopened."""
    _fail_again(decision, instance, work)
    follow(decision, instance)


def _fail_again(decision: Decision, instance: Instance, work: Work) -> None:
    resume_groups(decision, instance.parent, by_rule=True)
    reopen(decision, instance)
    close(decision, instance, work, "verified")
