"""`extends`: a playbook that adds keys to another's steps without changing that one's file."""

from collections.abc import Iterator
from typing import Any

from waypost.adapters.outbound.formats.derived import Derived
from waypost.adapters.outbound.formats.document import Broken, Document, Place, lookup
from waypost.adapters.outbound.formats.playbooks.recognition import ACTIONS, PROMPTS
from waypost.adapters.outbound.formats.playbooks.sifting import Where, copied, maps_in
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.syntax import plain_key

_DOES = {plain_key(key) for key in (*PROMPTS, *ACTIONS)}
_MERGED = ("inputs", "env", "with", "metadata")
Steps = dict[str, tuple[dict[Any, Any], Where]]


def is_an_extension(document: Document) -> bool:
    """Whether this is waypost's `extends`. Other tools use the key, but not with steps by id."""
    base = document.get("extends")
    return isinstance(base, str) and isinstance(document.get("steps"), dict)


def extended(base: Document, extension: Document) -> Document:
    data = copied(base.data)
    steps: Steps = dict(steps_in(data))
    written: dict[tuple[str, ...], Place] = {}

    def change(holder: dict[Any, Any], where: Where, keys: dict[Any, Any], place: Place) -> None:
        for key, value in keys.items():
            _put(holder, key, value)
            written[tuple(map(plain_key, (*where, key)))] = place.at(key)

    def origin(where: Where) -> Place:
        plain = tuple(map(plain_key, where))
        for n in range(len(where), 0, -1):
            if plain[:n] in written:
                return written[plain[:n]].at(*where[n:])
        return base.origin(*where)

    own = {k: v for k, v in extension.data.items() if plain_key(k) not in ("extends", "steps")}
    change(data, (), own, extension.origin())
    changes = {str(name).strip(): keys for name, keys in extension.get("steps").items()}
    faults = {name: why for name in changes if (why := _fault(name, changes, steps, base.name))}
    for name, why in faults.items():
        extension.error(why, "steps", name)
    if faults:
        raise Broken
    for name, keys in changes.items():
        change(*steps[name], keys, extension.origin("steps", name))
    return Derived(base.path, extension.name, data, origin)


def steps_in(
    holder: object, where: Where = (), prefix: str = ""
) -> Iterator[tuple[str, tuple[dict[Any, Any], Where]]]:
    """Every step that a playbook's data holds, by the name that it has in a run."""
    for phase, place in maps_in(holder, "phases", where):
        yield from steps_in(phase, place, prefix)
    for step, place in maps_in(holder, "steps", where):
        name = prefix + str(lookup(step, "id")).strip()
        yield name, (step, place)
        yield from steps_in(step, place, prefix)
        yield from steps_in(lookup(step, "uses"), (*place, "uses"), f"{name}.")


def _fault(name: str, changes: dict[str, Any], steps: Steps, base: str) -> str:
    if name not in steps:
        user = name.partition(".")[0]
        if user in steps and isinstance(used := lookup(steps[user][0], "uses"), str):
            return f"'{name[:200]}' would be a step of '{used}'. Extend that playbook."
        advice = suggestion(name, steps) or f" `waypost graph {base}` shows its steps."
        return f"'{base}' has no step '{name[:200]}'.{advice}"
    if not isinstance(changes[name], dict):
        return f"Give '{name}' keys and values, such as `approval: required`."
    return "A step's `id` cannot be changed." * (lookup(changes[name], "id") is not None)


def _put(holder: dict[Any, Any], key: object, value: object) -> None:
    """Set a key, or remove it if the value is null. A new action key replaces the step's old
    one."""
    plain, old = plain_key(key), lookup(holder, str(key))
    gone = _DOES if plain in _DOES and value is not None else {plain}
    for each in [each for each in holder if plain_key(each) in gone]:
        del holder[each]
    if plain in _MERGED and isinstance(old, dict) and isinstance(value, dict):
        value = old | value
    if value is not None:
        holder[key] = value
