"""Which aggregate runs which kind of definition.

An aggregate is imported when it is first needed, so that a short-lived process such as a hook
pays only for the kind that it touches. Its own topics start with its package's name.
"""

from functools import cache
from importlib import import_module
from typing import Any

from waypost.domain.core import events
from waypost.domain.core.run import Aggregate
from waypost.domain.core.vocabulary import Kind

PACKAGES: dict[Kind, str] = {
    "bot": "workflow",
    "playbook": "workflow",
    "catalog": "guided",
    "dialogue": "dialogue",
    "routine": "routine",
}


def aggregate_for(kind: Kind) -> Aggregate[Any]:
    return _aggregate(PACKAGES[kind])


def event_type(topic: str) -> type[events.Event] | None:
    package = topic.partition(".")[0]
    topics = _aggregate(package).topics if package in PACKAGES.values() else events.TOPICS
    return topics.get(topic)


@cache
def topic_of(event: type[events.Event]) -> str:
    package = event.__module__.split(".")[2]
    topics = _aggregate(package).topics if package in PACKAGES.values() else events.TOPICS
    return next(topic for topic, known in topics.items() if known is event)


@cache
def _aggregate(package: str) -> Aggregate[Any]:
    aggregate: Aggregate[Any] = import_module(f"waypost.domain.{package}").AGGREGATE
    return aggregate
