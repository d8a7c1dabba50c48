"""Random playbooks, and a referee that knows only the playbook's text and the run's events."""

from itertools import count, product

ITEMS = [1, 2]
INPUTS = {"yes": {"default": True}, "no": {"default": False}}


def playbook(random):
    """A playbook, and the one that it may use."""
    names = (f"s{n}" for n in count())
    inner = {"inputs": INPUTS, "steps": _steps(random, names, 1, [], may_use=False)}
    return {"inputs": INPUTS, "steps": _steps(random, names, 2, [], may_use=True)}, inner


def _steps(random, names, depth, outer, may_use):
    ids = [next(names) for _ in range(random.randint(1, 4))]
    return [_step(random, names, depth, ids, n, outer, may_use) for n in range(len(ids))]


def _step(random, names, depth, ids, n, outer, may_use):
    def sometimes(chance):
        return random.random() < chance

    step = {"id": ids[n]}
    kinds = ["prompt"] * 6 + ["run", "run", "ask", "value", "wait"] + ["steps"] * 3 * bool(depth)
    kind = random.choice(kinds + ["uses"] * may_use + ["finish"] * sometimes(0.3))
    step[kind] = {
        "steps": lambda: _steps(random, names, depth - 1, outer + ids, may_use),
        "finish": lambda: random.choice(["success", "failure"]),
        "value": lambda: random.choice(["1", "inputs.yes", "inputs.yes < 'x'"]),
        "wait": lambda: "1h",
        "uses": lambda: "inner",
    }.get(kind, lambda: "true")()
    if sometimes(0.2):
        step["when"] = random.choice(["inputs.yes", "inputs.no"])
    if sometimes(0.3):
        step["needs"] = random.sample(ids[:n], random.randint(0, min(n, 2)))
    if kind == "finish":
        return step
    if sometimes(0.2):
        step["for_each"] = str(ITEMS)
    if (kind == "steps" or "for_each" in step) and sometimes(0.5):
        step["parallel"] = random.choice([True, 2])
    if kind in ("prompt", "steps", "run") and sometimes(0.5 if "parallel" in step else 0.15):
        step["isolate"] = True
    if sometimes(0.12):
        conditions = ["loop.index >= 2", "inputs.no", f"steps.{ids[n]}.result == 'passed'"]
        step |= {"until": random.choice(conditions), "max": 2}
    if sometimes(0.45):
        route = {"goto": random.choice(ids + outer), "max": random.randint(0, 2)}
        step["on_failure"] = random.choice(["stop", "continue", route, route])
    if kind != "ask" and sometimes(0.15):
        step["approval"] = random.choice(["required", {"when": "inputs.no"}])
    if kind in ("prompt", "steps") and sometimes(0.15):
        step["verify"] = {"command": "true", "keep": sometimes(0.6)}
    if kind == "run" and sometimes(0.4):
        step["keep"] = True
    if sometimes(0.1):
        step["timeout"] = "2h"
    if kind == "prompt" and sometimes(0.2):
        step["required"] = False
    return step


class Place:
    """A step where it is written."""

    def __init__(self, step, parent, prefix, inner):
        self.step, self.parent, self.name = step, parent, prefix + step["id"]
        self.loops = (parent.loops if parent else 0) + ("for_each" in step)
        prefix = f"{self.name}." if "uses" in step else prefix
        written = inner["steps"] if "uses" in step else step.get("steps", [])
        self.children = [Place(each, self, prefix, inner) for each in written]

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def lineage(self):
        return [self, *self.parent.lineage()] if self.parent else []

    @property
    def needs(self):
        siblings = self.parent.children
        if "needs" in self.step:
            return [each for each in siblings if each.step["id"] in self.step["needs"]]
        is_free = "parallel" in self.parent.step and "for_each" not in self.parent.step
        return [] if is_free else siblings[: siblings.index(self)][-1:]

    def dependents(self):
        direct = [each for each in self.parent.children if self in each.needs]
        return {*direct, *(later for each in direct for later in each.dependents())}


class Referee:
    """An instance is a step's name and the numbers of its items."""

    def __init__(self, book, inner):
        root = Place({"id": "", "steps": book["steps"]}, None, "", inner)
        self.places = {place.name: place for place in root.walk()}
        self.ended, self.answered = set(), set()
        self.checked, self.code, self.may_reopen = {}, None, False

    def watch(self, command, events, code):
        self.code = code
        self.may_reopen = type(command).__name__ in ("Retry", "Advance") or any(
            "the files changed during each" in getattr(event, "note", "") for event in events
        )
        for event in events:
            if look := getattr(self, f"_{type(event).__name__}", None):
                name, *items = getattr(event, "instance", "").replace("]", "").split("[")
                look(event, self.places[name], tuple(map(int, items)))

    def _ActionOpened(self, event, place, items):
        assert (place.name, items) not in self.ended, f"{event} was done already"
        for around in place.lineage():
            for needed in around.needs:
                instance = needed.name, items[: around.parent.loops]
                assert instance in self.ended, f"{event} came before {instance}"

    _StepReady = _ActionOpened

    def _GroupStarted(self, event, place, items):
        self._ActionOpened(event, place, items)
        self._clear(place, items)

    def _CheckFinished(self, event, place, items):
        self.checked[place.name, items] = event.code

    def _KeptCheckFinished(self, event, place, items):
        self.checked[place.name, items] = event.code
        self.may_reopen |= event.result == "failed"

    def _ApprovalRequested(self, event, place, items):
        if event.why == "unsettled":
            self.checked[place.name, items] = None

    def _MergeRequested(self, event, place, items):
        """The files of its worktree are done with, whatever changes elsewhere."""
        if "verify" in place.step:
            assert self.checked[place.name, items] in (self.code, None), f"{event} is stale"
            self.checked[place.name, items] = None

    def _ActionClosed(self, event, place, items):
        if "verify" in place.step and event.result == "passed" and len(items) == place.loops:
            assert self.checked[place.name, items] in (self.code, None), f"{event} is stale"
        assert (place.name, items) not in self.ended, f"{event} was recorded twice"
        self.ended.add((place.name, items))
        self.may_reopen |= event.result == "failed"

    def _GroupEnded(self, event, place, items):
        self._ActionClosed(event, place, items)

    def _StepSkipped(self, event, place, items):
        self.ended.add((place.name, items))

    def _RouteTaken(self, event, place, items):
        self.may_reopen = True

    def _ApprovalGranted(self, event, place, items):
        if (place.name, items) in self.ended:
            self.may_reopen = True  # it lifts a cap
        else:
            self.answered.add((place.name, items))

    def _ApprovalRejected(self, event, place, items):
        if "ask" in place.step:
            self.answered.add((place.name, items))

    def _RoundStarted(self, event, place, items):
        assert "until" in place.step
        self._clear(place, items)

    def _StepWithdrawn(self, event, place, items):
        self.ended.discard((place.name, items))
        if not place.children:
            self.answered.discard((place.name, items))

    def _GroupResumed(self, event, place, items):
        if (place.name, items) in self.ended:
            self.ended.discard((place.name, items))
            self._clear_dependents(place, items)

    def _StepsReopened(self, event, place, items):
        assert self.may_reopen, f"nothing called for {event}"
        self._clear(place, items)
        self._clear_dependents(place, items)

    def _RunFinished(self, event, place, items):
        if event.outcome == "success":
            assert self._gates() <= self.answered, "a success past an unanswered gate"

    _OutcomeSet = _RunFinished

    def _gates(self):
        return {
            (place.name, items)
            for place in self.places.values()
            if "ask" in place.step or place.step.get("approval") == "required"
            if all(each.step.get("when") != "inputs.no" for each in place.lineage())
            for items in product(ITEMS, repeat=place.loops)
        }

    def _clear_dependents(self, place, items):
        is_item = len(items) > place.parent.loops
        for dependent in () if is_item else place.dependents():
            self._clear(dependent, items)

    def _clear(self, place, items):
        inside = {each.name for each in place.walk()}
        for known in (self.ended, self.answered):
            known -= {(n, i) for n, i in known if n in inside and i[: len(items)] == items}
