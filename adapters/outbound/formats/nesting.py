"""Measuring the depth and size of parsed JSON, without recursion."""

from collections.abc import Iterable, Iterator
from itertools import islice


def is_deeper(data: object, most: int) -> bool:
    deepest = next(islice(_levels(data), most, None), [])
    return any(isinstance(node, dict | list) for node in deepest)


def count_values(data: object) -> int:
    """Every key, value, list and map."""
    nodes = (node for level in _levels(data) for node in level)
    return sum(1 + len(node) if isinstance(node, dict) else 1 for node in nodes)


def _levels(data: object) -> Iterator[list[object]]:
    level = [data]
    while level:
        yield level
        level = [child for node in level for child in _children(node)]


def _children(node: object) -> Iterable[object]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
