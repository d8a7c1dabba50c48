"""Formatting success, time and cost, for versions and for an experiment's arms."""

from __future__ import annotations

from typing import TYPE_CHECKING

from waypost.application.wording import duration, money, percent

if TYPE_CHECKING:
    from waypost.application.analytics.results import Success

HEADINGS = (
    *(">Success", ">Agent's word", ">Unknown", ">Rework", ">Median"),
    *(">Cost a run", ">Cost a success", ">Tokens a run"),
)
_SOURCES = {
    "command": "the outcome command",
    "person": "a person",
    "rules": "the definition's rules",
    "agent": "the agent's word alone",
}


def cells(of: Success) -> tuple[object, ...]:
    return (
        percent(of.success_rate, of.success_interval),
        of.outcome_sources.get("agent"),
        of.unknown_outcomes or None,
        percent(of.rework_rate),
        duration(of.median_ms),
        None if of.cost is None else money(of.cost),
        None if of.cost_per_success is None else money(of.cost_per_success),
        None if of.tokens is None else f"{of.tokens:,}",
    )


def sources(of: Success) -> str:
    parts = [
        f"{words} ({n:,})" for who, words in _SOURCES.items() if (n := of.outcome_sources.get(who))
    ]
    rate = percent(of.success_rate, of.success_interval)
    known = f"Success: {rate}, as judged by {', '.join(parts)}. "
    unknown = f"Outcomes unknown: {of.unknown_outcomes:,}." if of.unknown_outcomes else ""
    return (known * bool(parts) + unknown).strip()


def spending(of: Success) -> str:
    def both(usd: float | None, tokens: int | None) -> str:
        known = ["" if usd is None else money(usd), "" if tokens is None else f"{tokens:,} tokens"]
        return " and ".join(filter(None, known))

    run, success = both(of.cost, of.tokens), both(of.cost_per_success, of.tokens_per_success)
    return run and f"A run takes {run}{success and f', and a success {success}'}."
