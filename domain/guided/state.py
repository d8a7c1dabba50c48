"""A guided run's state, as a fold over its events."""

from msgspec.structs import replace

from waypost.domain.core import run as core
from waypost.domain.core.events import ActionClosed, DepartureRefused, Event, Verdict
from waypost.domain.core.vocabulary import START, Mode, as_context
from waypost.domain.guided.catalog import Catalog
from waypost.domain.guided.events import ModelReplied, RecommendationAdjusted, Source
from waypost.domain.guided.loops import Loops

TAIL = 5
"""How many steps the priors look back. Reopening a run must supply that many again."""


class GuidedRun(core.Run, frozen=True, kw_only=True):
    definition: Catalog
    last: str = START
    tail: tuple[str, ...] = ()
    loops: Loops = Loops()
    recommended: tuple[str, ...] = ()
    """What the caller was last shown, and so what its next step is judged against."""

    source: Source = "definition"
    pending: ModelReplied | None = None
    """The engine's turn that has been accepted but not yet recorded as a step."""

    refusals: int = 0
    """How many of the engine's turns were refused since the last step."""

    @property
    def allowed(self) -> tuple[str, ...]:
        """What `enforce` accepts next."""
        return self.definition.suggested_after(self.last) or tuple(self.definition.types)


def evolve(run: GuidedRun, event: Event) -> GuidedRun:
    match event:
        case Verdict():
            return run
        case ActionClosed(step, result):
            return replace(
                run,
                last=step,
                tail=(*run.tail[1 - TAIL :], as_context(step, result)),
                loops=run.loops.after(step),
                recommended=()
                if run.mode is Mode.OBSERVE
                else run.definition.suggested_after(step),
                source="definition",
                pending=None,
                refusals=0,
            )
        case RecommendationAdjusted(recommended, source):
            return replace(run, recommended=recommended, source=source)
        case ModelReplied():
            return replace(run, pending=event)
        case DepartureRefused() if event.paid:
            return replace(run, pending=None, refusals=run.refusals + 1)
    return core.evolve(run, event)
