"""XES event logs (IEEE 1849). A trace is a run, and an event is a row as in a CSV."""

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from waypost.adapters.outbound.importers.event_rows import runs_of_rows
from waypost.adapters.outbound.importers.source import Source
from waypost.application.guidance.past import PastRun

KEYS = {
    "run": "case:concept:name",
    "action": "concept:name",
    "timestamp": "time:timestamp",
    "start": "start_timestamp",
    "lifecycle": "lifecycle:transition",
    "outcome": "case:outcome",
}
"""The attribute for each role. One of a trace has `case:` before its key."""


def read_xes(source: Source, pieces: Iterable[str]) -> list[PastRun]:
    named = KEYS | source.options.columns
    keys = {role: key for role, key in named.items() if key.lower() != "none"}
    log = _Log(source, keys)
    runs = runs_of_rows(source, keys, log.rows(pieces))
    for role in source.options.columns.keys() & keys.keys() - log.found:
        source.fail(1, f"No attribute is named '{keys[role]}', as --{role}-column says.")
    source.columns = {role: key for role, key in keys.items() if role in log.found}
    return runs


class _Log:
    def __init__(self, source: Source, keys: dict[str, str]) -> None:
        self.found: set[str] = set()
        self._source, self._keys, self._wanted = source, keys, set(keys.values())
        self._open: list[str] = []
        self._trace: dict[str, str] = {}
        self._events: list[tuple[int, dict[str, str]]] = []
        self._ready: list[tuple[int, list[str]]] = []
        self._traces = 0
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = lambda *_: source.fail(
            self._parser.CurrentLineNumber, "The file declares an entity, which XES has no use for."
        )

    def rows(self, pieces: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        try:
            for piece in pieces:
                self._parser.Parse(piece)
                yield from self._ready
                self._ready.clear()
            self._parser.Parse("", True)
            yield from self._ready
        except expat.ExpatError as error:
            self._source.fail(error.lineno, f"Not valid XML: {expat.ErrorString(error.code)}.")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name, line = tag.rpartition(" ")[2], self._parser.CurrentLineNumber
        key, value = attributes.get("key", ""), attributes.get("value", "")
        if not self._open and name != "log":
            self._source.fail(line, f"This XML is not XES: it opens with <{name}>, not <log>.")
        if self._open == ["log", "trace", "event"] and key in self._wanted:
            self._events[-1][1][key] = value
        elif self._open == ["log", "trace"]:
            if name == "event":
                self._events.append((line, {}))
            else:
                self._trace |= {f"case:{key}": value} | ({} if ":" in key else {key: value})
        elif self._open == ["log"] and name == "event":
            self._source.passed_over["events outside any trace"] += 1
        self._open.append(name)

    def _end(self, _: str) -> None:
        if self._open.pop() != "trace" or self._open != ["log"]:
            return
        self._traces += 1
        unnamed = {KEYS["run"]: f"{self._source.path.stem[:150]}#{self._traces}"}
        self._source.passed_over["traces with no event"] += not self._events
        for line, event in self._events:
            values = unnamed | self._trace | event
            self.found.update(role for role, key in self._keys.items() if key in values)
            self._ready.append((line, [values.get(key, "").strip() for key in self._keys.values()]))
        self._trace, self._events = {}, []
