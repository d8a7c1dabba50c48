"""Removing, with a warning, the keys that a playbook uses with a meaning other than waypost's."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from waypost.adapters.outbound.formats.document import Document, lookup
from waypost.adapters.outbound.formats.playbooks import meanings
from waypost.adapters.outbound.formats.playbooks.meanings import GOES_WITH, Meaning, Sense
from waypost.adapters.outbound.formats.playbooks.recognition import ACTIONS, PROMPTS, has_prompts
from waypost.adapters.outbound.formats.syntax import Key, plain_key

Where = tuple[Key, ...]


class Sifted(NamedTuple):
    data: Any
    has_new_keys: bool


class Suspect(NamedTuple):
    holder: dict[Any, Any]
    where: Where
    sense: Sense
    why: str


def sift(document: Document, has_mini_prompt: Callable[[str], bool]) -> Sifted:
    sieve = Sieve(copied(document.data), has_mini_prompt)
    has_new_keys = sieve.has_new_keys or not has_prompts(document)
    for holder, where, sense, why in sieve.suspects:
        if sense is Sense.OTHER or not has_new_keys:
            if document.origin(*where).is_translated:
                document.error(f"This cannot be kept as a step's `{where[-1]}`: {why}.", *where)
            document.warn(f"'{where[-1]}' is ignored: {why}.", *where)
            holder.pop(where[-1], None)
    return Sifted(sieve.data, has_new_keys)


class Sieve:
    def __init__(self, data: dict[Any, Any], has_mini_prompt: Callable[[str], bool]) -> None:
        self.data = data
        self.suspects: list[Suspect] = []
        self.has_new_keys = False
        self._has_mini_prompt = has_mini_prompt
        top = list(maps_in(data, "steps", ()))
        for phase, where in maps_in(data, "phases", ()):
            top += maps_in(phase, "steps", where)
        self._ids = {str(lookup(step, "id")).strip() for step, _ in top}
        self._context = {str(name) for step, _ in top for name in _listed(lookup(step, "outputs"))}
        self._judge(data, {"inputs": meanings.INPUTS, "outcome": meanings.OUTCOME}, ())
        for step, where in top:
            self._step(step, where)

    def _step(self, step: dict[Any, Any], where: Where) -> None:
        keys = {plain_key(key): key for key in step if step[key] is not None}
        if "value" in step and not any(plain_key(key) in keys for key in (*PROMPTS, *ACTIONS)):
            step["value"], keys["value"] = "null", "value"
        senses = {"verify": Sense.OURS} if self._guards(step, where) else {}
        for name, meaning in meanings.STEP_KEYS.items():
            if (key := keys.get(plain_key(name))) is None:
                continue
            sense, why = meaning.sense(step[key]), f"it takes {meaning.takes}"
            if sense is Sense.OTHER and "${{" in str(step[key])[:200]:
                why += ", with no `$` before the braces"
            if name in ACTIONS and self._has_prompt(step, where):
                sense, why = Sense.OTHER, "the step has a prompt, and does only one thing"
            elif partners := GOES_WITH.get(name):
                theirs = min(senses.get(other, Sense.OTHER) for other in partners)
                if theirs > sense:
                    named = " or ".join(f"`{other}`" for other in partners)
                    sense, why = theirs, f"it goes with {named}"
            senses[name] = self._note(step, (*where, key), sense, why)
        if (key := keys.get("needs")) is not None:
            why = "it takes the ids of steps. For context, write `prerequisites`"
            self._note(step, (*where, key), self._needs(step[key]), why)
        if senses.get("steps") is Sense.OURS:
            for inner, place in maps_in(step, "steps", where):
                self._step(inner, place)

    def _guards(self, step: dict[Any, Any], where: Where) -> bool:
        """Check the keys inside a step's safeguards, and return whether it has a verify command."""
        verify, route = lookup(step, "verify"), lookup(step, "on_failure")
        self._judge(verify, meanings.VERIFY_KEYS, (*where, "verify"))
        self._judge(route, meanings.ROUTE_KEYS, (*where, "on_failure"))
        self.has_new_keys |= (
            isinstance(lookup(step, "approval"), dict)
            or isinstance(route, list)
            or (route in ("stop", "continue") and route not in self._ids)
        )
        return isinstance(verify, str) or bool(lookup(verify, "command"))

    def _has_prompt(self, step: dict[Any, Any], where: Where) -> bool:
        if any(lookup(step, key) not in (None, "") for key in PROMPTS):
            return True
        return where[0] == "phases" and self._has_mini_prompt(str(lookup(step, "id")))

    def _needs(self, value: object) -> Sense:
        named = _listed(value)
        if any(isinstance(name, dict | list | bool) for name in named):
            return Sense.DOUBTFUL
        names = [str(name).strip() for name in named]
        if not names or not self._ids.isdisjoint(names):
            return Sense.OURS
        is_prose = any(len(name.split()) > 1 for name in names)
        is_context = not self._context.isdisjoint(names) or not isinstance(value, list)
        return Sense.DOUBTFUL if is_prose or is_context else Sense.OURS

    def _judge(self, holder: object, known: dict[str, Meaning], where: Where) -> None:
        if isinstance(holder, dict):
            for key, value in holder.items():
                if (meaning := known.get(plain_key(key))) and value is not None:
                    why = f"it takes {meaning.takes}"
                    self._note(holder, (*where, key), meaning.sense(value), why)

    def _note(self, holder: dict[Any, Any], where: Where, sense: Sense, why: str) -> Sense:
        if sense is Sense.OURS:
            self.has_new_keys = True
        else:
            self.suspects.append(Suspect(holder, where, sense, why))
        return sense


def maps_in(holder: object, key: str, where: Where) -> Iterator[tuple[dict[Any, Any], Where]]:
    items = lookup(holder, key)
    for n, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield item, (*where, key, n)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def copied(value: Any) -> Any:
    """Copy data. Unlike with `deepcopy`, the places that share a YAML alias get separate copies."""
    if isinstance(value, dict):
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value
