"""What waypost can store, to compare with what a frozen store holds."""

import json

from waypost.domain import registry


def lacking(app):
    """Each topic, command and latest version of the rules that the app's store does not hold."""
    held, kinds = set(), {}
    for record in app.workspace.records():
        held.add(f"the topic {registry.topic_of(type(record.event))}")
        if record.type == "RunStarted":
            kinds[record.run_id] = record.event.kind
            held.add(f"a {record.event.kind} under version {record.event.rules} of the rules")
        if record.call and record.run_id in kinds:
            tag = json.loads(bytes(record.call))["command"]
            held |= {_command(None, tag), _command(registry.KINDS[kinds[record.run_id]], tag)}
    return sorted(set(_storable()) - held)


def _storable():
    aggregates = registry.TOPIC_PREFIXES.values()
    for topics in (registry.CORE_TOPICS, *(each.topics for each in aggregates)):
        yield from (f"the topic {topic}" for topic in topics)
    for kind, aggregate in registry.KINDS.items():
        yield f"a {kind} under version {max(aggregate.versions)} of the rules"
    for owner, commands in [(None, registry.CORE_COMMANDS), *((a, a.commands) for a in aggregates)]:
        yield from (_command(owner, command.__struct_config__.tag) for command in commands)


def _command(aggregate, tag):
    names = {owner: name for name, owner in registry.TOPIC_PREFIXES.items()}
    return f"the {names.get(aggregate, 'shared')} command {tag}"
