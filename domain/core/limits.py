"""Limits on the size of input."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    definition_bytes: Positive = 5_000_000
    definition_values: Positive = 250_000
    expanded_bytes: Positive = 25_000_000
    nesting: Positive = 64
    steps: Positive = 10_000
    call_bytes: Positive = 1_000_000
    import_bytes: Positive = 2_000_000_000
    automatic_steps: Positive = 1_000
    calls_per_second: Positive = 200
    items: Positive = 10_000
    output_bytes: Positive = 100_000
    uses_depth: Positive = 8
    lease_seconds: Positive = 1_800
    agent_seconds: Positive = 7_200
    verify_seconds: Positive = 600
    verify_output_bytes: Positive = 10_000_000
