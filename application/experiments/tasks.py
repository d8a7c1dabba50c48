"""The tasks of a batch, and the order in which they are taken."""

import hmac
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from waypost.domain.expressions.tree import Json


class Task(Struct, frozen=True):
    text: str
    inputs: dict[str, Json]
    commit: str
    """The commit to start from. Empty for the project's last commit."""

    where: str
    """Its file and line."""


def shuffled(tasks: Sequence[Task], seed: str, passes: int) -> Iterator[tuple[str, Task]]:
    """Yield each task once per pass, with a key that survives reordering or extending the file."""
    for number in range(passes):
        seen, keyed = Counter[bytes](), {}
        for task in tasks:
            content = msgspec.json.encode([task.text, task.inputs, task.commit], order="sorted")
            seen[content] += 1
            message = b"%d %d %b" % (number, seen[content], content)
            keyed[hmac.digest(seed.encode(), message, "sha256").hex()] = task
        yield from sorted(keyed.items(), key=lambda pair: pair[0])
