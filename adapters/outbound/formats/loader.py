"""The YAML loader for definitions, and a measure of a file's size with aliases expanded."""

from collections.abc import Iterator
from typing import Any, ClassVar

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.resolver import VersionedResolver

from waypost.adapters.outbound.formats.malformed import (
    past_limit,
)
from waypost.adapters.outbound.formats.numbers import as_typed
from waypost.domain.core.limits import Limits


class _Constructor(SafeConstructor):
    """YAML 1.2 has no dates, so what looks like one stays text."""

    def construct_int(self, node: nodes.ScalarNode) -> float:
        return as_typed(self.construct_yaml_int(node), node.value)

    def construct_float(self, node: nodes.ScalarNode) -> float:
        return as_typed(self.construct_yaml_float(node), node.value)


_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.construct_int)
_Constructor.add_constructor("tag:yaml.org,2002:float", _Constructor.construct_float)
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:value", SafeConstructor.construct_yaml_str)


class _QuickResolver(VersionedResolver):
    """A faster resolver. The library's works out the version and decodes a tag for every value."""

    processing_version = (1, 2)
    _tags: ClassVar[dict[str, Any]] = {}

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        return self._tags.setdefault(tag.suffix, tag)


def loader(pure: bool) -> YAML:
    yaml = YAML(typ="safe", pure=pure)
    yaml.Constructor = _Constructor
    if not pure:
        yaml.Resolver = _QuickResolver
    return yaml


def measure(stream: Iterator[events.Event], limits: Limits) -> None:
    """Refuse a file that is too deep or too large once each alias is counted as what it names."""
    anchors: dict[str, tuple[int, int, int]] = {}
    stack: list[list[Any]] = [[None, 0, 0, 0]]  # anchor, size and values at its start, inner depth
    size = values = 0
    for event in stream:
        depth = 0
        if isinstance(event, events.CollectionStartEvent):
            stack.append([event.anchor, size, values, 0])
            size, values = size + 1, values + 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, size_before, values_before, inner = stack.pop()
            anchors[anchor] = (size - size_before, values - values_before, depth := inner + 1)
        elif isinstance(event, events.ScalarEvent):
            anchors[event.anchor] = (len(event.value) + 1, 1, 0)
            size, values = size + len(event.value) + 1, values + 1
        elif isinstance(event, events.AliasEvent):
            if any(event.anchor == frame[0] for frame in stack):
                raise past_limit("nesting", limits, event.start_mark.line + 1)
            its_size, its_values, depth = anchors.get(event.anchor, (0, 0, 0))
            size, values = size + its_size, values + its_values
        stack[-1][3] = max(stack[-1][3], depth)
        if len(stack) - 1 + stack[-1][3] > limits.nesting:
            raise past_limit("nesting", limits, event.start_mark.line + 1)
        if size > limits.definition_bytes:
            raise past_limit("definition_bytes", limits, event.start_mark.line + 1)
        if values > limits.definition_values:
            raise past_limit("definition_values", limits, event.start_mark.line + 1)
