"""Handlers for the starter dialogue `expenses`. The claims are kept only in memory."""

LIMITS = {"travel": 500, "meals": 60, "equipment": 250}
BUDGETS = {"travel": 4_000, "meals": 600, "equipment": 2_500}

claims: dict[str, tuple[str, float]] = {}


def check_policy(category: str, amount: float) -> dict[str, object]:
    limit = LIMITS[category.lower()]
    return {"needs_approval": amount > limit, "limit": limit}


def file_claim(category: str, amount: float, idempotency_key: str) -> dict[str, object]:
    """File a claim. A retry has the same key, so it files nothing new."""
    claims.setdefault(idempotency_key, (category.lower(), amount))
    return {"claim_id": f"EXP-{list(claims).index(idempotency_key) + 1:04}"}


def look_up_budget(category: str) -> dict[str, object]:
    spent = sum(amount for kind, amount in claims.values() if kind == category.lower())
    return {"left": round(BUDGETS[category.lower()] - spent, 2)}


ACTIONS = {"check_policy": check_policy, "file_claim": file_claim, "look_up_budget": look_up_budget}
VALIDATORS = {
    "positive": lambda amount: amount > 0,
    "category": lambda category: category.lower() in LIMITS,
}
