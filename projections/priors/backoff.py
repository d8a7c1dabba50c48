"""A Bayesian model of the next step: each context's counts, backing off to shorter contexts.

docs/priors.md gives the formulas. In short, it is a hierarchical Pitman-Yor model in its
interpolated Kneser-Ney form, whose base measure leans on the definition's own suggestions.
"""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, field

from waypost.domain.core.vocabulary import DEPTH, START
from waypost.projections.statistics.intervals import Interval, around
from waypost.projections.statistics.totals import MAX_NAMES, OTHER
from waypost.projections.tables import Row

DISCOUNT = 0.75
COMMONEST = 8
OWN_RUN_WEIGHT = 7
OWN_RUN_DISCOUNT = 0.5
MAX_CELLS = 200_000
"""Past this many (context, step) pairs, known pairs are still counted but no new one is added."""


class Prior(Struct, frozen=True):
    action: str
    probability: float
    interval: Interval
    observations: int
    out_of: int
    """How often the context behind `observations` was seen at all."""


class Context(Row):
    """What followed one sequence of steps. `longer` goes one step further into the past."""

    plain: dict[str, int] = field(default_factory=dict)
    seen: int = 0
    novel: dict[str, int] = field(default_factory=dict)
    """Counts only the occurrences in which no longer context had seen the step before."""

    novel_seen: int = 0
    commonest: list[str] = field(default_factory=list)
    longer: dict[str, "Context"] = field(default_factory=dict)

    def rank(self, step: str) -> None:
        if len(self.commonest) < COMMONEST:
            self.commonest.append(step)
            return
        weakest = min(self.commonest, key=self.plain.__getitem__)
        if self.plain[step] > self.plain[weakest]:
            self.commonest[self.commonest.index(weakest)] = step


class Model(Row):
    root: Context = field(default_factory=Context)
    cells: int = 0

    def learn(self, after: Sequence[str], step: str) -> None:
        """Count that `step` followed `after`, a run's last steps with START before the first."""
        if step not in self.root.plain and len(self.root.plain) >= MAX_NAMES:
            step = OTHER
        novel = True
        for context in reversed(self._contexts(after, self.cells < MAX_CELLS)):
            plain = context.plain
            if step in plain:
                plain[step] += 1
            elif self.cells < MAX_CELLS or context is self.root:
                plain[step] = 1
                self.cells += 1
            else:
                continue
            context.seen += 1
            if novel:
                context.novel[step] = context.novel.get(step, 0) + 1
                context.novel_seen += 1
                novel = plain[step] == 1
            if step not in context.commonest:
                context.rank(step)

    def unlearn(self, after: Sequence[str], step: str) -> None:
        """Undo one `learn`, as when a run turns out not to have ended."""
        novel = True
        for context in reversed(self._contexts(after)):
            if step not in context.plain:
                continue
            context.seen -= 1
            if novel and step in context.novel:
                context.novel_seen -= 1
                _take_one(context.novel, step)
            novel = _take_one(context.plain, step)
            if novel:
                self.cells -= 1
                context.commonest = [name for name in context.commonest if name != step]

    def predict(
        self,
        after: Sequence[str],
        size: int,
        suggested: Sequence[str] = (),
        own: Mapping[str, int] | None = None,
        among: Iterable[str] | None = None,
        top: int | None = None,
    ) -> list[Prior]:
        """Rank what comes after `after`, likeliest first.

        `size` is the number of steps that are possible at all. `own` counts what followed the
        last step earlier in this same run. Without `among`, only the steps that could plausibly
        lead are scored, so the cost does not grow with `size`.
        """
        contexts = [context for context in self._contexts(after) if context.seen]
        weight = 1.0
        shares: dict[str, float] = {}
        if own:
            total = sum(own.values()) + OWN_RUN_WEIGHT
            shares = {step: (times - OWN_RUN_DISCOUNT) / total for step, times in own.items()}
            weight = (OWN_RUN_WEIGHT + OWN_RUN_DISCOUNT * len(own)) / total
        levels: list[tuple[dict[str, int], float]] = []
        # If the caller's tail is too short, no longer context can account for a count.
        partial = len(contexts) > len(after) and after[0] != START
        for order in range(len(contexts) - 1, 0, -1):
            weight = _weigh(contexts[order], order, weight, partial, levels)
            partial = False
        if suggested:
            last = contexts[1] if len(contexts) > 1 else _UNSEEN
            trust = (4 + sum([last.plain.get(step, 0) for step in suggested])) / (5 + last.seen)
            for step in suggested:
                shares[step] = shares.get(step, 0.0) + weight * trust / len(suggested)
            weight *= 1 - trust
        if contexts:
            weight = _weigh(contexts[0], 0, weight, False, levels)
        if among is None:
            among = set(shares).union(*[context.commonest for context in contexts])
        floor = weight / size
        scores = {step: floor + shares.get(step, 0.0) for step in among}
        for counts, scale in levels:
            for step in counts if len(counts) < len(scores) else scores:
                if step in counts and step in scores:
                    scores[step] += (counts[step] - DISCOUNT) * scale
        longest = contexts[-1] if len(contexts) > 1 else _UNSEEN
        return [
            Prior(step, -p, around(-p, longest.seen + 3), longest.plain.get(step, 0), longest.seen)
            for p, step in sorted([(-p, step) for step, p in scores.items()])[:top]
        ]

    def _contexts(self, after: Sequence[str], grow: bool = False) -> list[Context]:
        """The contexts that `after` ends with, shortest first."""
        context = self.root
        contexts = [context]
        for step in after[: -DEPTH - 1 : -1]:
            if step not in context.longer:
                if not grow:
                    break
                context.longer[step] = Context()
            context = context.longer[step]
            contexts.append(context)
        return contexts


_UNSEEN = Context()


def _weigh(
    context: Context,
    order: int,
    weight: float,
    plain: bool,
    levels: list[tuple[dict[str, int], float]],
) -> float:
    """Add a context's counts to `levels`, and return the weight that it leaves to shorter ones."""
    counts, total = (context.plain, context.seen) if plain else (context.novel, context.novel_seen)
    strength = 0.25 * (1 << order)
    scale = weight / (total + strength)
    levels.append((counts, scale))
    return scale * (strength + DISCOUNT * len(counts))


def _take_one(counts: dict[str, int], step: str) -> bool:
    """Decrement a count, and return whether it reached zero."""
    counts[step] -= 1
    if counts[step]:
        return False
    del counts[step]
    return True
