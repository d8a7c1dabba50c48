"""Adding a cost, from a model's prices, for an agent that reports only tokens."""

from threading import Event

from msgspec.structs import replace

from waypost.adapters.outbound.prices import price
from waypost.application.driving.agents import Agent, Assignment, Listener, Permissions, Turn


class PricedAgent:
    def __init__(self, agent: Agent, model: str) -> None:
        self.name = agent.name
        self._agent = agent
        self._model = model

    def caveat(self, permissions: Permissions) -> str:
        return self._agent.caveat(permissions)

    def work(self, assignment: Assignment, listener: Listener, cancel: Event) -> Turn:
        turn = self._agent.work(assignment, listener, cancel)
        if not (cost := turn.cost) or cost.usd is not None:
            return turn
        usd = price(self._model, cost.input_tokens, cost.output_tokens)
        return replace(turn, cost=replace(cost, usd=usd))
