"""How deep parsed JSON goes, found without recursion."""

from collections.abc import Iterable


def is_deeper(data: object, most: int) -> bool:
    level = [data]
    for _ in range(most):
        level = [child for node in level for child in _children(node)]
        if not level:
            return False
    return any(isinstance(node, dict | list) for node in level)


def _children(node: object) -> Iterable[object]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
