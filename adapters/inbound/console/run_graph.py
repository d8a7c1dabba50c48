"""A run's graph: its definition's steps, each with its state in the run."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from waypost.adapters.outbound.html.graph import Arrow, Box, Drawing, draw
from waypost.application.runs.detail import RunDetail
from waypost.application.runs.replay import StepState
from waypost.domain.core.vocabulary import END, START, as_context
from waypost.projections.runs.timeline import Segment

MAX_STEPS = 40
MAX_ARROWS = 60


def run_graph(run: RunDetail, chosen: str = "") -> tuple[Drawing, int]:
    """The drawing and how many steps it omits. A long one is cut to around the current step."""
    visits: defaultdict[str, list[Segment]] = defaultdict(list)
    for segment in run.segments:
        visits[segment.step].append(segment)
    here = chosen or run.state.current_step or (run.segments[-1].step if run.segments else "")
    place = next((n for n, step in enumerate(run.steps) if step.step == here), 0)
    first = max(min(place - MAX_STEPS // 2, len(run.steps) - MAX_STEPS), 0)
    steps = run.steps[first : first + MAX_STEPS]
    arrows = _arrows(run, {START, END, *(step.step for step in steps)}, visits)
    ends = {end for arrow in arrows for end in (arrow.source, arrow.target)}
    boxes = [Box(START, "Start", style="terminal")] * (START in ends or not steps)
    boxes += [_box(step, visits[step.step], step.step == chosen) for step in steps]
    boxes += [Box(END, "End", style="terminal")] * (END in ends)
    return draw(boxes, arrows), len(run.steps) - len(steps)


def _box(step: StepState, visits: list[Segment], is_chosen: bool) -> Box:
    latest = {visit.instance: visit.how for visit in visits if visit.how != "waited"}
    hows = list(latest.values())
    if "waiting" in hows or "open" in hows:
        style, word = ("waiting", "waiting") if "waiting" in hows else ("open", "under way")
    elif hows and hows[-1] == "unfinished":
        style, word = "unused", "not finished"
    elif step.state == "failed" or (step.state == "passed" and "failed" in hows):
        style = word = "failed"
    elif step.state in ("passed", "skipped"):
        style, word = step.state, "verified" if step.evidence == "verified" else step.state
    else:
        style, word = "unused", "reopened" if hows else "not begun"
    if len(latest) > 1 and style in ("open", "waiting"):
        word += f", {sum(how not in ('open', 'waiting') for how in hows):,} ended"
    elif len(latest) > 1:
        word += f", {len(latest):,} items"
    elif visits and (rounds := max(visit.round for visit in visits)) > 1:
        word += f", round {rounds:,}"
    return Box(step.step, step.step, (word,), f"{style} chosen" if is_chosen else style)


def _arrows(run: RunDetail, shown: set[str], visits: dict[str, list[Segment]]) -> list[Arrow]:
    """Return the written paths and, if steps never overlap, the other paths that the run took."""
    written = dict.fromkeys(_written(run, shown))
    path = [START, *(s.step for s in run.segments if s.round and s.how != "skipped")]
    path += [END] * (run.state.status == "finished" and (path[-1], END) in written)
    taken = dict.fromkeys(pair for pair in pairwise(path) if shown.issuperset(pair))
    if any(not a.ended or a.ended.version > b.began.version for a, b in pairwise(run.segments)):
        done = {START, path[-1], *(step for step, some in visits.items() if some)}
        order = {step.step: n for n, step in enumerate(run.steps)} | {
            START: -1,
            END: len(run.steps),
        }
        onward = (p for p in written if done.issuperset(p) and order[p[0]] < order[p[1]])
        taken = dict.fromkeys([*onward, *(pair for pair in taken if pair in written)])
    pairs = list(written | taken if len(written | taken) <= MAX_ARROWS else taken | written)
    return [
        Arrow(
            *pair, style="taken" if pair in taken else "untaken", weight=1 + 3 * (pair in written)
        )
        for pair in pairs[:MAX_ARROWS]
    ]


def _written(run: RunDetail, shown: set[str]) -> Iterator[tuple[str, str]]:
    suggested = run.definition.outline.suggested
    for source in (START, *(step.step for step in run.steps if step.step in shown)):
        on_failure = suggested.get(as_context(source, "failed"), ())
        # Nearly any step can end a run or be retried, so those arrows would add nothing.
        targets = (*suggested.get(source, ()), *(t for t in on_failure if t not in (END, source)))
        yield from ((source, target) for target in targets if target in shown)
