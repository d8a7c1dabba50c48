"""Events as a story on the terminal: a heading for each day, and the actor when it changes."""

from collections.abc import Iterable, Iterator

import click

from waypost.adapters.cli.output import harmless, local
from waypost.adapters.timeline import sentence
from waypost.application import pins
from waypost.domain import events
from waypost.domain.record import Record


class Story:
    def __init__(self, one_run: bool) -> None:
        self._one_run = one_run
        self._day = self._speaker = ""

    def tell(self, records: Iterable[Record]) -> None:
        if lines := [line for record in records for line in self._lines(record)]:
            click.echo("\n".join(lines))

    def _lines(self, record: Record) -> Iterator[str]:
        time, speaker = "?", self._speaker
        if record.hash:  # an event that cannot be read has no time and no actor
            day, time = local(record.at).split()
            speaker = f"{record.actor} via {record.channel}"
            if (day, speaker) != (self._day, self._speaker):
                gap = "\n" if self._day else ""
                yield gap + click.style(harmless(f"{day}, {speaker}").replace("\n", " "), bold=True)
            self._day, self._speaker = day, speaker
        pinned = record.run_id.startswith(pins.PREFIX)
        run = "" if self._one_run else f" {'' if pinned else harmless(record.run_id[:8]):8}"
        margin = click.style(f"{time:8}{run} {'' if pinned else record.version:>4}  ", dim=True)
        yield margin + _coloured(harmless(sentence(record)), record.event)


def _coloured(text: str, event: events.Event) -> str:
    match event:
        case events.RunStarted() | events.RunFinished():
            return click.style(text, bold=True)
        case events.ActionClosed(result="passed") | events.ApprovalGranted():
            return click.style(text, fg="green")
        case events.ActionClosed() | events.DepartureRefused() | events.ApprovalRejected():
            return click.style(text, fg="red")
        case events.Unreadable():
            return click.style(text, fg="red", bold=True)
        case events.StepSkipped() | events.RecommendationIgnored() | events.ApprovalRequested():
            return click.style(text, fg="yellow")
        case events.RecommendationFollowed() | events.DefinitionPinned():
            return click.style(text, dim=True)
    return text
