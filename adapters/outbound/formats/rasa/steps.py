"""Converting Rasa's steps. A called flow is inlined into its caller, whose slots it shares."""

from dataclasses import dataclass, field
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.rasa import shapes
from waypost.adapters.outbound.formats.rasa.collecting import collect
from waypost.adapters.outbound.formats.rasa.parts import Parts
from waypost.adapters.outbound.formats.rasa.row import Label, Row
from waypost.adapters.outbound.formats.rasa.speaking import act, respond
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.domain.dialogue import steps

_KINDS = ("action", "collect", "call", "link", "set_slots", "noop")


@dataclass
class Written:
    """One flow at the place where it is being inlined."""

    callers: tuple[str, ...]
    """The chain of calling flows, ending with this one."""
    end: Label
    labels: dict[str, Label] = field(default_factory=dict)
    wanted: dict[str, Place] = field(default_factory=dict)


@dataclass
class Writer:
    parts: Parts
    row: Row
    collected: dict[str, shapes.Step] = field(default_factory=dict)
    persisted: set[str] = field(default_factory=set)

    def flow(self, callers: tuple[str, ...], end: Label) -> None:
        shape, place = self.parts.flows[callers[-1]]
        self.persisted.update(shape.persisted_slots)
        self._list(shape.steps, place.at("steps"), written := Written(callers, end), end)
        for name, where in written.wanted.items():
            if written.labels[name].at is None:
                known = [each for each, label in written.labels.items() if label.at is not None]
                where.refuse(
                    f"'{callers[-1]}' has no step '{name[:200]}'.{suggestion(name, known)}"
                )

    def _list(self, listed: list[Any], place: Place, flow: Written, after: Label) -> None:
        for n, data in enumerate(listed):
            following = Label() if n + 1 < len(listed) else after
            self._step(data, place.at(n), flow, following)
            if following is not after:
                self.row.mark(following)

    def _step(self, data: Any, place: Place, flow: Written, following: Label) -> None:
        step, parts = place.parse(shapes.Step, data), self.parts
        kinds = [kind for kind in _KINDS if getattr(step, kind) is not None]
        if len(kinds) != 1:
            place.refuse(f"A step needs exactly one of {', '.join(_KINDS)}.")
        parts.draft.pass_over(step, place, shapes.NOT_APPLIED, idle=("metadata",))
        parts.steps += 1
        parts.draft.sources.count_steps(parts.steps, place.document.path)
        if step.id:
            if (label := flow.labels.setdefault(step.id, Label())).at is not None:
                place.at("id").refuse(f"The step id '{step.id}' appears twice.")
            self.row.mark(label)
        own = step.id or step.action or step.collect or step.call or step.link or kinds[0]
        name, onward = ".".join([*flow.callers[1:], own]), Label()
        self._work(step, name, place.at(kinds[0]), flow, onward)
        self._next(step.next, name, place.at("next"), flow, onward, following)

    def _work(self, step: shapes.Step, name: str, place: Place, flow: Written, then: Label) -> None:
        parts, row = self.parts, self.row
        if step.collect:
            self.collected.setdefault(step.collect, step)
            collect(
                step, step.collect, name, Place(place.document, place.where[:-1]), parts, row, then
            )
        elif step.action and parts.is_a_response(step.action):
            respond(steps.Say, "message", step.action, name, place, parts, row, then)
        elif step.action:
            act(step.action, name, parts, row, then)
        elif target := step.call or step.link:
            self._enter(target, bool(step.call), name, place, flow, then)
        else:
            values = {slot: value for each in step.set_slots or () for slot, value in each.items()}
            for slot in values:
                parts.require_slot(slot, place)
            row.add(steps.Assign, name, then, values=values)

    def _enter(
        self, target: str, returns: bool, name: str, place: Place, flow: Written, then: Label
    ) -> None:
        if target == "pattern_human_handoff" and not returns:
            place.warn("The flow ends here. The calling model must send `handoff` itself.")
            self.row.add(steps.Say, name, flow.end, message="You need to talk to a person.")
        elif target not in self.parts.flows:
            advice = suggestion(target, self.parts.flows)
            place.refuse(f"There is no flow '{target[:200]}' that waypost runs.{advice}")
        elif not returns:
            if flow.callers[1:]:
                place.refuse(f"'{flow.callers[-1]}' is called by another flow, so it cannot link.")
            self.row.add(steps.Enter, name, then, flow=target, returns=False)
        elif (
            target in flow.callers or len(flow.callers) > self.parts.draft.sources.limits.uses_depth
        ):
            chain = " calls ".join([*flow.callers, target])
            place.refuse(
                f"The calls make a cycle, or go deeper than the limit 'uses_depth': {chain}."
            )
        else:
            self.flow((*flow.callers, target), then)

    def _next(
        self, written: Any, name: str, place: Place, flow: Written, here: Label, following: Label
    ) -> None:
        """Resolve the label `here`, and add any steps that are nested under `next`."""
        if not (isinstance(written, list) and any(map(_is_an_arm, written))):
            self._lead(written, place, flow, here, following)
            return
        self.row.mark(here)
        arms = [
            (place.at(n).parse(shapes.Arm, each), place.at(n)) for n, each in enumerate(written)
        ]
        last, where = arms.pop() if arms[-1][0].test is None else (shapes.Arm(), place)
        otherwise, targets = Label(), [Label() for _ in arms]
        for n, (arm, at) in enumerate(arms):
            if arm.test is None or arm.then is None:
                at.refuse("Each entry needs `if` and `then`, and only the last may be an `else`.")
            no = None if n + 1 < len(arms) else otherwise
            self.row.branch(f"{name}-if", self.parts.test(arm.test, at.at("if")), targets[n], no)
        for (arm, at), target in zip(arms, targets, strict=True):
            self._lead(arm.then, at.at("then"), flow, target, following)
        self._lead(last.otherwise, where.at("else"), flow, otherwise if arms else here, following)

    def _lead(
        self, written: Any, place: Place, flow: Written, here: Label, following: Label
    ) -> None:
        if isinstance(written, list) and written:
            self.row.mark(here)
            self._list(written, place, flow, following)
        elif written is None or written == "END":
            here.at = following if written is None else flow.end
        elif isinstance(written, dict | list | bool):
            place.refuse("Expected a step's id, END, or a list of steps.")
        else:
            flow.wanted.setdefault(str(written), place)
            here.at = flow.labels.setdefault(str(written), Label())


def _is_an_arm(entry: object) -> bool:
    return isinstance(entry, dict) and ("if" in entry or "else" in entry)
