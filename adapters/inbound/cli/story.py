"""Printing events for `waypost log`, with a heading for each day and the actor when it changes."""

from collections.abc import Iterable, Iterator

import click
from msgspec.structs import replace

from waypost.adapters.inbound.cli.output import local
from waypost.adapters.outbound.narration.narrator import Line, Narrator
from waypost.adapters.outbound.narration.phrases import Phrase
from waypost.application.eventstore.definitions import is_run
from waypost.application.wording import harmless, uncoloured
from waypost.domain.core import events
from waypost.domain.core.record import Record


class Story:
    def __init__(self, one_run: bool, full: bool = False) -> None:
        self._full = full
        self._one_run = one_run
        self._narrator = Narrator()
        self._day = self._speaker = ""

    def tell(self, records: Iterable[Record]) -> None:
        if lines := [text for line in self._narrator.lines(records) for text in self._lines(line)]:
            click.echo("\n".join(lines))

    def _lines(self, line: Line) -> Iterator[str]:
        record, time = line.record, "?"
        if record.hash:  # an event that cannot be read has no time and no actor
            day, time = local(record.at).split()
            speaker = f"{record.actor} via {record.channel}"
            if (day, speaker) != (self._day, self._speaker):
                gap = "\n" if self._day else ""
                yield gap + click.style(harmless(f"{day}, {speaker}").replace("\n", " "), bold=True)
            self._day, self._speaker = day, speaker
        pinned = not is_run(record.run_id)
        run = "" if self._one_run else f" {'' if pinned else harmless(record.run_id[:8]):8}"
        versions = f"{line.first}-{line.last}" if line.first < line.last else line.last
        margin = click.style(f"{time:8}{run} {'' if pinned else versions:>7}  ", dim=True)
        words = uncoloured(line.phrase.words).strip("\n") if self._full else ""
        text = replace(line, phrase=Phrase(line.phrase.what)).text if words else line.text
        yield margin + _coloured(harmless(text), record.event)
        yield from (f"{'>':>20} {each}" for each in harmless(words).splitlines())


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
