"""Each definition's model of the next step, learned from the steps that its runs did."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec import field

from waypost.domain.core.definition import Outline
from waypost.domain.core.events import ActionClosed, Event, RunFinished, RunReopened, RunStarted
from waypost.domain.core.record import Record
from waypost.domain.core.vocabulary import DEPTH, END, START, as_context
from waypost.projections.priors.backoff import COMMONEST, Model, Prior
from waypost.projections.statistics.totals import MAX_NAMES
from waypost.projections.tables import Row, Tables, in_memory


class Trail(Row):
    """What the model needs to know of an open run: its last steps, and its own habits."""

    definition: str
    recent: list[str] = field(default_factory=lambda: [START])
    habits: dict[str, dict[str, int]] = field(default_factory=dict)

    def extend(self, step: str, context: str) -> None:
        if len(self.habits) < MAX_NAMES:
            if (habit := self.habits.get(self.recent[-1])) is None:
                self.habits[self.recent[-1]] = {step: 1}
            elif step in habit or len(habit) < 8 * COMMONEST:
                habit[step] = habit.get(step, 0) + 1
        self.recent.append(context)
        if len(self.recent) > DEPTH:
            del self.recent[0]

    def extended(self, step: str, context: str) -> "Trail":
        """Return the trail after one more step, with only the habit that applies there."""
        habit = dict(self.habits.get(context, {}))
        ahead = Trail(self.definition, self.recent[:], {context: habit})
        ahead.extend(step, context)
        return ahead


class Priors:
    VERSION = 1

    def __init__(self, table: Tables = in_memory) -> None:
        self.models = table("models", Model)
        self.trails = table("trails", Trail)

    def fold(self, records: Iterable[Record]) -> None:
        for record in records:
            kind = type(record.event)
            if kind in _FOLDS:
                _FOLDS[kind](self, record.run_id, record.event)

    def after(self, definition: str, outline: Outline, steps: Sequence[str]) -> list[Prior]:
        """Return every step's probability after some recent steps or, with none, at the start."""
        model = self.models.get(definition) or Model()
        tail = list(steps) or [START]
        suggested = outline.suggested.get(tail[-1], ())
        known = {END, *outline.stages, *suggested, *model.root.plain}
        return model.predict(tail, len(known), suggested, among=known)

    def next_in(
        self, run_id: str, outline: Outline, top: int, among: Iterable[str] | None = None
    ) -> list[Prior]:
        """The likeliest next steps of an open run."""
        trail = self.trails.get(run_id)
        return [] if trail is None else self.next_on(trail, outline, top, among)

    def next_on(
        self,
        trail: Trail,
        outline: Outline,
        top: int | None = None,
        among: Iterable[str] | None = None,
        size: int | None = None,
    ) -> list[Prior]:
        """The likeliest steps after a trail. `size` overrides the number of possible steps."""
        model, last = self.models.get(trail.definition) or Model(), trail.recent[-1]
        suggested = outline.suggested.get(last, ())
        size = size or _alphabet_size(model, outline, suggested)
        return model.predict(trail.recent, size, suggested, trail.habits.get(last), among, top)

    def followers(self, trail: Trail) -> Mapping[str, int]:
        """How often each step has directly followed a trail's last one, in any run."""
        context = (self.models.get(trail.definition) or Model()).root.longer.get(trail.recent[-1])
        return context.plain if context else {}

    def _started(self, run_id: str, started: RunStarted) -> None:
        self.trails[run_id] = Trail(started.definition)

    def _closed(self, run_id: str, closed: ActionClosed) -> None:
        if trail := self._learn(run_id, closed.after, closed.step):
            trail.extend(closed.step, as_context(closed.step, closed.result))

    def _finished(self, run_id: str, finished: RunFinished) -> None:
        if self._learn(run_id, finished.after, END):
            del self.trails[run_id]

    def _reopened(self, run_id: str, reopened: RunReopened) -> None:
        trail = Trail(reopened.definition, [START, *reopened.after][-DEPTH:])
        self._model(trail.definition).unlearn(trail.recent, END)
        self.trails[run_id] = trail

    def _learn(self, run_id: str, after: tuple[str, ...] | None, step: str) -> Trail | None:
        """Count a step at the end of a run's trail, or of the branch that `after` names."""
        if trail := self.trails.get(run_id):
            if after:
                trail.recent = list(after[-DEPTH:])
            self._model(trail.definition).learn(trail.recent, step)
        return trail

    def _model(self, definition: str) -> Model:
        model = self.models.get(definition)
        if model is None:
            model = self.models[definition] = Model()
        return model


_FOLDS: dict[type[Event], Callable[[Priors, str, Any], None]] = {
    RunStarted: Priors._started,
    ActionClosed: Priors._closed,
    RunFinished: Priors._finished,
    RunReopened: Priors._reopened,
}


def _alphabet_size(model: Model, outline: Outline, suggested: Sequence[str]) -> int:
    """Count the steps that are known at all, in time linear in the smaller of the two sets."""
    seen, written = model.root.plain, outline.stages
    others = [step for step in {END, *suggested} if step not in seen and step not in written]
    return len(seen) + len(written) - len(seen.keys() & written.keys()) + len(others)
