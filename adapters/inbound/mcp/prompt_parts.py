"""Splitting a prompt that is too long for one reply."""

from bisect import bisect_right
from itertools import accumulate

from waypost.application.wording import in_quotes

PART_CHARACTERS = 15_000
"""Counted as JSON, in which a quote or a line break takes two characters."""


def split(prompt: str) -> list[str]:
    """Split a prompt into parts that join up exactly, at line ends where possible."""
    parts: list[str] = []
    start = 0
    while start < len(prompt) or not parts:
        text = prompt[start : start + PART_CHARACTERS]
        sizes = list(accumulate(6 if c < " " and c != "\n" else 1 + (c in '"\\\n') for c in text))
        end = bisect_right(sizes, PART_CHARACTERS)
        if start + end < len(prompt) and (line_end := text.rfind("\n", end // 2, end)) >= 0:
            end = line_end + 1
        parts.append(text[:end])
        start += end
    return parts


def way_to(part: int, parts: int, run_id: str, instance: str | None) -> str:
    step = f", step {in_quotes(instance)}" if instance else ""
    return (
        f"The prompt comes in {parts} parts. Before you start, call get_status with run_id "
        f'"{run_id}"{step} and part {part} for the next.'
    )
