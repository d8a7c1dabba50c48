"""A definition's graph: the paths that runs took, over those that were intended."""

from collections.abc import Iterator
from math import sqrt

from waypost.adapters.outbound.html.graph import Arrow, Box, Drawing, draw
from waypost.application.analytics.definition_stats import StepStats
from waypost.application.analytics.report.contents import Chapter
from waypost.application.analytics.report.routes import Path
from waypost.domain.core.vocabulary import END, START

MIN_SPARE = 4
SPARE_PATHS = 14
"""How many paths are drawn beyond one for each step. The rest are listed in a table."""


def paths_graph(chapter: Chapter) -> Drawing:
    routes, steps = chapter.routes, {step.step: step for step in chapter.stats.steps}
    paths = _chosen(routes.paths, len(routes.steps) + SPARE_PATHS)
    reached = {name for path in paths for name in (path.source, path.target)}
    boxes = [Box(START, "Start", style="terminal")] * (START in reached or not routes.steps)
    for name in routes.steps:
        step = steps[name]
        boxes.append(Box(name, name, tuple(_facts(step)), "" if step.done else "unused"))
    boxes += [Box(END, "End", style="terminal")] * (END in reached)
    busiest = max([1, *(path.taken for path in paths)])
    return draw(boxes, [_arrow(path, busiest) for path in paths])


def _chosen(paths: list[Path], most: int) -> list[Path]:
    """Each step's busiest way in and way out, and the busiest of the rest."""
    entered, left, first, rest = set[str](), set[str](), list[Path](), list[Path]()
    for path in paths:
        is_needed = path.source != path.target and not (
            path.source in left and path.target in entered
        )
        (first if is_needed else rest).append(path)
        if is_needed:
            left.add(path.source)
            entered.add(path.target)
    chosen = first + rest[: max(most - len(first), MIN_SPARE)]
    # In a fixed order, so that a change in the counts seldom moves anything.
    return sorted(chosen, key=lambda path: (path.source, path.target, path.astray))


def _arrow(path: Path, busiest: int) -> Arrow:
    style = "astray" if path.astray else "taken" if path.taken else "untaken"
    return Arrow(
        path.source,
        path.target,
        f"{path.taken:,}" if path.taken else "",
        f"{style} intended" if path.intended else style,
        1.2 + 2.8 * sqrt(path.taken / busiest),
        4 if path.intended or path.taken * 2 > busiest else 1,
    )


def _facts(step: StepStats) -> Iterator[str]:
    counts = {"done": step.done, "failed": step.failed, "skipped": step.skipped}
    first, *others = [f"{n:,} {what}" for what, n in counts.items() if n] or ["never done"]
    if others and len(first + others[0]) < 21:
        first += f", {others.pop(0)}"
    yield first
    yield from others
