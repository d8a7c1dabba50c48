"""The keys of a JSON document, at any depth, as lines. `*` stands for a key that is data."""

from math import inf

from tests.promises.recordings.data_keys import data_levels


def keys(path, value, levels=0):
    yield path
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from keys(f"{path}[]", item, levels)
    elif isinstance(value, dict) and levels != inf:
        for key, item in value.items():
            yield from keys(
                f"{path}.{'*' if levels else key}", item, data_levels(key, levels, item)
            )
