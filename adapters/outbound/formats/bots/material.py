"""What goes to the agent with an action besides its instructions."""

import json
from typing import Any
from urllib.parse import quote

from waypost.adapters.outbound.formats.bots.folder import BotFolder
from waypost.adapters.outbound.formats.document import lookup
from waypost.adapters.outbound.formats.expansion import Expansion

CLARIFYING = ("gather_context", "clarify")
DECIDING = ("decide_planning_criteria", "strategy")
BUILDING = ("build_knowledge", "build", "validate_rules", "validate")


class Material:
    def __init__(self, bot: str, behavior: str, folder: BotFolder, size: Expansion) -> None:
        self._guardrails = folder.child("guardrails")
        self._document = f"rules.{behavior}"
        self._resource = (
            f"waypost://definitions/{quote(bot, safe='')}/{quote(self._document, safe='')}"
        )
        self._rules = sorted(map(size.counted, folder.child("rules").all_json()), key=_priority)

    @property
    def documents(self) -> dict[str, str]:
        """Return the full rules, served on request. They can reach 200 KB, so replies only describe
        them."""
        return {self._document: json.dumps(self._rules)} if self._rules else {}

    def for_action(self, action: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if action in CLARIFYING:
            context = self._guardrails.child("required_context")
            questions = context.optional("key_questions.json")
            found["key_questions"] = lookup(questions, "questions") or lookup(
                questions, "key_questions"
            )
            found["evidence"] = lookup(context.optional("evidence.json"), "evidence")
        elif action in DECIDING:
            strategy = self._guardrails.child("strategy", "planning")
            assumptions = strategy.optional("typical_assumptions.json")
            found["typical_assumptions"] = lookup(assumptions, "typical_assumptions")
            found["decision_criteria"] = list(strategy.child("decision_criteria").all_json())
        elif action in BUILDING and self._rules:
            found["rules"] = [
                rule["description"] for rule in self._rules if rule.get("description")
            ]
            found["whole_rules_resource"] = self._resource
        return {key: value for key, value in found.items() if value}


def _priority(rule: dict[str, Any]) -> float:
    priority = rule.get("priority")
    return priority if isinstance(priority, int | float) else float("inf")
