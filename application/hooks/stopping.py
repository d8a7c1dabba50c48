"""Why an agent under `enforce` should not stop yet."""

from waypost.application.hooks.briefing import quoted
from waypost.domain.core.run import Run
from waypost.domain.workflow.flow.skipping import forecast
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow

MAX_NAMED = 8


def objection(run_id: str, run: Run) -> str | None:
    """None where nothing required is left, or the run waits for a person, a timer or others."""
    if not isinstance(run, Workflow) or run.finished or run.unconfirmed:
        return None
    if run.active and all(map(_is_out_of_reach, run.visits())):
        return None
    left = [step.name for step, skip, _ in forecast(run) if step.required and not skip]
    if not left:
        return None
    names = ", ".join(quoted(name) for name in left[:MAX_NAMED])
    more = f" and {len(left) - MAX_NAMED:,} more" if len(left) > MAX_NAMED else ""
    return (
        f"Waypost run {run_id} is under enforce, and required steps remain: {names}{more}. "
        "Call get_status with that run_id and go on. If you need the person first, say what for "
        "and stop again. If the work is dropped, call finish_run with outcome 'abandoned'."
    )


def _is_out_of_reach(visit: Visit) -> bool:
    return not visit.decided and bool(visit.waiting or visit.holder or visit.instance.step.waits)
