"""Ranking playbooks by the words of a task."""

import re
from collections import Counter
from math import log
from typing import Any

from msgspec import Struct

from waypost.domain.expressions.tree import Schema
from waypost.domain.workflow.process import Process

_FILLER = (
    "a an and are as at be by can do for from how i in into is it me my need of on or our please "
    "should some that the this to up want we with workflow you"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ments?|ings?|e[ds]?|(?<!s)s)$")


class Match(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    description: str
    category: str
    tags: tuple[str, ...]
    metadata: dict[str, Any]
    steps: int
    inputs: dict[str, Schema] = {}


class Offer(Struct, frozen=True):
    workflows: list[Match]
    categories: list[str]
    message: str


def search(playbooks: list[Process], task: str, category: str) -> Offer:
    categories = sorted({book.category for book in playbooks} - {""})
    books = [book for book in playbooks if category.lower() in ("", book.category.lower())]
    books.sort(key=lambda book: book.name)
    if task.strip():
        books = _ranked(books, _words(task))
    matches = [
        Match(
            b.name, b.title, b.description, b.category, b.tags, b.metadata, len(b.leaves), b.inputs
        )
        for b in books
    ]
    if matches:
        return Offer(
            matches, categories, "Call select_workflow with the id that fits, and the task."
        )
    browse = f", or with a category: {', '.join(categories)}" if categories else ""
    return Offer([], categories, f"Nothing matches. Call again with no task to see all{browse}.")


def _ranked(books: list[Process], wanted: set[str]) -> list[Process]:
    """Rank playbooks. A word scores more in a name than in a description, and if it is rare."""
    weights = [_weights(book) for book in books]
    spread = Counter(word for weight in weights for word in wanted & weight.keys())
    scores = [
        sum(weight[word] * log(1 + len(books) / spread[word]) for word in wanted & weight.keys())
        for weight in weights
    ]
    return [books[n] for n in sorted(range(len(books)), key=lambda n: -scores[n]) if scores[n]]


def _weights(book: Process) -> Counter[str]:
    phases = [f"{stage.name} {stage.description}" for stage in book.stages]
    fields = (
        (4, f"{book.name} {book.title}"),
        (3, " ".join((*book.tags, book.category))),
        (2, book.description),
        (1, " ".join((*phases, *book.nodes))),
    )
    weights: Counter[str] = Counter()
    for weight, text in fields:
        weights.update(dict.fromkeys(_words(text), weight))
    return weights


def _words(text: str) -> set[str]:
    words = set(re.findall(r"[^\W_]+", text.lower())).difference(_FILLER.split())
    return {_ENDING.sub("", word) for word in words}
