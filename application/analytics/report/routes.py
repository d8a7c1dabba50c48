"""A definition as a line of steps, with both the intended paths and those that runs took."""

from collections import Counter
from heapq import nlargest

from msgspec import Struct

from waypost.application.analytics.findings.rules import Case
from waypost.domain.core.vocabulary import END, START, as_context

MAX_STEPS = 60
MAX_UNORDERED = 24
"""The most steps drawn when any step may follow any other. A larger graph is unreadable."""


class Path(Struct, frozen=True):
    source: str
    target: str
    taken: int
    intended: bool
    astray: bool
    """Whether the path was a departure, under the version that each run used."""


class Routes(Struct, frozen=True):
    steps: list[str]
    paths: list[Path]
    """The most taken first. They may start at START and stop at END."""

    left_out: int


def routes(case: Case) -> Routes:
    totals, outline = case.totals, case.outline
    done = dict.fromkeys(outline.stages, 0) | {n: s.done for n, s in totals.steps.items()}
    in_order = outline.stages and totals.kind != "catalog"
    kept = set(nlargest(MAX_STEPS if in_order else MAX_UNORDERED, done, key=done.__getitem__))
    steps = [name for name in done if name in kept]
    paths: list[Path] = []
    for source in (START, *steps):
        step = totals.steps.get(source)
        taken = Counter(totals.first_steps if source == START else step.followers if step else {})
        taken[END] += totals.last_steps.get(source, 0)
        contexts = (source, as_context(source, "failed"))
        intended = {target for each in contexts for target in outline.suggested.get(each, ())}
        for target in (*steps, END):
            astray = min(totals.strays.get(source, {}).get(target, 0), taken[target])
            if astray:
                paths.append(Path(source, target, astray, False, True))
            if taken[target] > astray or target in intended:
                paths.append(
                    Path(source, target, taken[target] - astray, target in intended, False)
                )
    paths.sort(key=lambda path: -path.taken)
    return Routes(steps if in_order else _by_flow(steps, paths), paths, len(done) - len(steps))


def _by_flow(steps: list[str], paths: list[Path]) -> list[str]:
    """Order steps that have no written order, so that the busiest paths join neighbours.

    Paths are linked into chains, busiest first. Each chain is then placed after the steps that most
    often lead to it.
    """
    chain_of = {name: [name] for name in (START, *steps)}
    for path in paths:
        before, after = chain_of[path.source], chain_of.get(path.target)
        if after and before is not after and (before[-1], after[0]) == (path.source, path.target):
            before += after
            chain_of.update(dict.fromkeys(after, before))
    order = chain_of[START]
    while waiting := [name for name in steps if name not in order]:
        pull: Counter[str] = Counter({chain_of[name][0]: 0 for name in waiting})
        for path in paths:
            if path.source in order and path.target in waiting:
                pull[chain_of[path.target][0]] += path.taken
        order = order + chain_of[pull.most_common(1)[0][0]]
    return order[1:]
