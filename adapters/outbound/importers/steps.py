"""The steps of one conversation, as its calls and their results come in."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b

from msgspec import Struct, field
from msgspec.structs import replace

from waypost.adapters.outbound.importers.activities import is_shell
from waypost.adapters.outbound.importers.source import Source
from waypost.adapters.outbound.importers.times import milliseconds
from waypost.adapters.outbound.prices import price
from waypost.application.guidance.past import RESPOND, PastRun
from waypost.domain.core.events import Cost
from waypost.domain.core.vocabulary import Outcome, Result
from waypost.domain.guided.commands import PastStep


class Call(Struct, gc=False):
    """A tool call, without its arguments."""

    tool: str | None
    id: str | None = None
    does: tuple[str, ...] = ()
    failed: bool = False
    ms: float | None = None
    recovered: bool = False
    """Whether 0.1.0 overlooked it in a file that it did import."""


def call_of(source: Source, tool: str | None, id: str | None, arguments: object) -> Call:
    return Call(tool, id or None, source.options.activities.of(tool or "", arguments))


def key_of(*ids: object) -> str:
    return blake2b(ascii(ids).encode(), digest_size=8).hexdigest()


def cost_of(
    model: str | None, at: datetime | None, read: int, written: int, cached: int, stored: int = 0
) -> Cost:
    """Price one request. `read` includes the tokens that were `cached` or `stored` for later."""
    return Cost(price(model, read, written, cached, stored, at, one_request=True), read, written)


class Steps(Struct):
    source: Source
    steps: list[PastStep] = field(default_factory=list)
    times: list[datetime | None] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)
    """The step index of each call that has no result yet."""
    recovered: int = 0

    def add_turn(
        self,
        line: int,
        calls: Sequence[Call],
        at: datetime | None = None,
        cost: Cost | None = None,
        key: str = "",
    ) -> None:
        """Add a turn's calls, or a `respond` if it has none. Its tokens go to its first step."""
        for n, call in enumerate(calls or [Call(RESPOND)]):
            if not call.tool:
                self.source.fail(line, "A tool call in the record that starts here has no name.")
            if call.id:
                self.places[call.id] = len(self.steps)
            action, tool = self.source.action(line, call.tool), ""
            options = self.source.options
            chief = options.split_shell and is_shell(action) and options.activities.chief(call.does)
            if chief:
                action, tool = self.source.action(line, f"{action}:{chief}"), action
            own_key = key and key_of(key, call.id or n, call.tool)
            result: Result = "failed" if call.failed else "passed"
            self.steps.append(PastStep(action, result, call.ms, cost, call.does, own_key, tool))
            self.times.append(at)
            self.recovered += call.recovered
            cost = None

    def add_result(
        self, call_id: str | None, failed: bool, at: datetime | None = None, ms: float | None = None
    ) -> None:
        if (n := self.places.pop(call_id or "", None)) is not None:
            step = self.steps[n]
            taken = milliseconds(self.times[n], at) if ms is None else ms
            result = "failed" if failed else step.result
            self.steps[n] = replace(step, result=result, duration_ms=taken)

    def add_cost(self, n: int, cost: Cost) -> None:
        self.steps[n] = replace(self.steps[n], cost=cost + self.steps[n].cost)

    def runs(
        self, line: int, run_id: str, outcome: Outcome | None = None, parent: str = ""
    ) -> list[PastRun]:
        """The run, unless it has no step."""
        if not self.steps:
            self.source.passed_over["conversations with no step"] += 1
            return []
        run = self.source.run(line, run_id, self.steps, self.times, outcome)
        run.parent, run.recovered = parent, self.recovered
        run.formerly = run.source if self.recovered else ""
        return [run]


def share_out(usd: float | None, runs: Sequence[PastRun]) -> None:
    """Divide a total cost among the steps: by their tokens if any has some, or else evenly."""
    if not usd:  # these programs write 0 for a model whose price they lack
        return
    places = [(run.steps, n) for run in runs for n in range(len(run.steps))]
    costs = [steps[n].cost or Cost() for steps, n in places]
    weights = [float((cost.input_tokens or 0) + (cost.output_tokens or 0)) for cost in costs]
    if all(cost.usd for cost, weight in zip(costs, weights, strict=True) if weight):
        weights = [cost.usd or 0.0 for cost in costs]
    weights = weights if any(weights) else [1.0] * len(places)
    whole = sum(weights)
    for (steps, n), cost, weight in zip(places, costs, weights, strict=True):
        if weight:
            steps[n] = replace(steps[n], cost=replace(cost, usd=usd * weight / whole))
