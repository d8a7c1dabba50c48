"""Choosing what to recommend, from the catalog and the priors."""

from collections.abc import Sequence

from waypost.domain.core.events import Event
from waypost.domain.core.vocabulary import END, Mode
from waypost.domain.guided.commands import Odds
from waypost.domain.guided.events import RecommendationAdjusted
from waypost.domain.guided.state import GuidedRun

MIN_SUPPORT = 5
MIN_PROBABILITY = 0.1
MAX_LEARNED = 3


def recommend(run: GuidedRun, odds: Sequence[Odds]) -> list[Event]:
    """Return an event if the priors change the catalog's suggestions. `odds` is likeliest first."""
    if run.mode is Mode.OBSERVE:
        return []
    if run.definition.learn and (learned := _learned(run, odds)):
        return [RecommendationAdjusted(learned, "learned")]
    chance = {each.action: each.probability for each in odds}
    ordered = tuple(sorted(run.recommended, key=lambda name: -chance.get(name, 0.0)))
    return [] if ordered == run.recommended else [RecommendationAdjusted(ordered)]


def _learned(run: GuidedRun, odds: Sequence[Odds]) -> tuple[str, ...]:
    supported = [
        each.action
        for each in odds
        if each.support >= MIN_SUPPORT
        and each.probability >= MIN_PROBABILITY
        and each.action != END
        and (run.mode is not Mode.ENFORCE or each.action in run.allowed)
    ]
    return tuple(supported[:MAX_LEARNED])
