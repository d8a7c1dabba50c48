"""Events as readable lines: one for each thing done, with no text quoted twice."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from waypost.adapters.outbound.narration.phrases import Phrase, phrase_of
from waypost.application.wording import one_line
from waypost.domain.core import events
from waypost.domain.core.events import Event
from waypost.domain.core.record import Record
from waypost.domain.workflow.events import (
    CheckFinished,
    CheckStarted,
    GroupEnded,
    InputsGiven,
    MergeFinished,
    MergeRequested,
    OutputGiven,
    RouteTaken,
    StepsReopened,
)

_LEAD_ON = (events.ActionClosed, events.StepSkipped, events.BehaviorCompleted, GroupEnded)


class Line(Struct):
    """One line, about `record`, that covers one command's events from version `first` to `last`."""

    record: Record
    first: int
    last: int
    phrase: Phrase
    begins_command: bool
    then: str = ""
    """The step that was opened next."""

    @property
    def text(self) -> str:
        return f"{self.phrase} → '{self.then}'" if self.then else str(self.phrase)


class Narrator:
    """Turns records into lines. Pass it records in log order, in batches of any size."""

    def __init__(self) -> None:
        self._quoted: dict[str, set[str]] = {}
        """By run, the words already shown since its current step was opened."""
        self._merging: set[tuple[str, str]] = set()
        """The runs and instances whose next job is a merge, which is claimed as a command is."""

    def lines(self, records: Iterable[Record]) -> list[Line]:
        told: list[Line] = []
        for record in records:
            if isinstance(record.event, events.RequestAcknowledged):
                continue
            phrase = self._of_merge(record) or phrase_of(self._news(record), record.actor)
            line = Line(record, record.version, record.version, phrase, bool(record.call))
            while told and (joined := _joined(told[-1], line)):
                told.pop()
                line = joined
            told.append(line)
        return told

    def _of_merge(self, record: Record) -> Phrase | None:
        match event := record.event:
            case MergeRequested():
                self._merging.add((record.run_id, event.instance))
            case MergeFinished() | events.StepWithdrawn() | events.ActionOpened() if self._merging:
                self._merging.discard((record.run_id, event.instance))
            case events.CommandStarted() if (record.run_id, event.instance) in self._merging:
                again = " again, as that had been cut short" * event.again
                return Phrase(f"Began to merge the work of '{event.instance}'{again}")
        return None

    def _news(self, record: Record) -> Event:
        """Return the event without any note that repeats what was just shown."""
        quoted = self._quoted.get(record.run_id, set())
        match event := record.event:
            case events.ActionOpened():
                self._quoted[record.run_id] = set()
                if any(words and event.feedback.endswith(words) for words in quoted):
                    return replace(event, feedback="")
            case events.RunFinished():
                self._quoted.pop(record.run_id, None)
            case events.ActionClosed() | events.ApprovalRequested() | CheckStarted():
                if event.note in quoted:
                    return replace(event, note="")
                quoted.add(event.note)
            case CheckFinished():
                quoted.add(event.output)
        return event


def _joined(before: Line, line: Line) -> Line | None:
    """Merge two lines, if the first is routine or the second only opens the next step."""
    earlier, record = before.record, line.record
    if (record.run_id, line.first) != (earlier.run_id, before.last + 1):
        return None
    match earlier.event, record.event:
        # the run had only paused between steps
        case events.RunFinished(None, ""), events.RunReopened():
            return replace(line, first=before.first)
        case _ if line.begins_command:
            return None
        case events.RunReopened(), events.ActionClosed() if before.first < before.last:
            return replace(line, first=before.first, begins_command=before.begins_command)
        case event, next_event if _goes_without_saying(event) and _is_readable(next_event):
            return replace(line, first=before.first, begins_command=before.begins_command)
        case events.RecommendationIgnored(), events.ActionOpened(missing=(), holder=None):
            return replace(before, last=line.last)
        case RouteTaken(), StepsReopened():
            return replace(before, last=line.last)
        case event, events.ActionOpened(step, (), _, instance, None) if isinstance(event, _LEAD_ON):
            opened = [*filter(None, [before.then]), one_line(instance or step)]
            return replace(before, last=line.last, then="' → '".join(opened))
    return None


def _goes_without_saying(event: Event) -> bool:
    match event:
        case events.TimerEnded(fired=False) | OutputGiven(output=None):
            return True
        case InputsGiven(inputs=inputs):
            return not inputs
    return isinstance(event, events.RecommendationFollowed)


def _is_readable(event: Event) -> bool:
    return not isinstance(event, events.Unreadable)
