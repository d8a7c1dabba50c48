"""A workflow's steps as a playbook's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place, lookup
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.syntax import Key
from waypost.adapters.outbound.formats.translation.draft import Draft, Marked, unique
from waypost.adapters.outbound.formats.translators.workrail import shapes
from waypost.adapters.outbound.formats.translators.workrail.conditions import condition
from waypost.adapters.outbound.formats.translators.workrail.loops import loop_keys
from waypost.adapters.outbound.formats.translators.workrail.outputs import LOOP_CONTROL, wanted
from waypost.adapters.outbound.formats.translators.workrail.prompts import prompt
from waypost.adapters.outbound.formats.translators.workrail.routines import Routines
from waypost.adapters.outbound.formats.translators.workrail.scope import Scope
from waypost.domain.expressions.tree import Constant, Node

_ROUTINE = "wr.templates.routine."
_OF_AN_AGENT = ("output_contract", "assessment_refs", "assessment_consequences")


@dataclass
class Steps:
    routines: Routines
    subagent: Callable[[tuple[Place, ...], list[str]], Marked]
    """Returns the playbook of a workflow that is started with these names in its context."""

    def of_file(self, scope: Scope) -> list[Marked]:
        """Translate a file's steps. One that a loop names as its body runs only in that loop."""
        steps, place = scope.file.steps, scope.files[-1].at("steps")
        bodies = set(_named_bodies(steps))
        listed = [
            (each, n) for n, each in enumerate(steps) if str(lookup(each, "id")) not in bodies
        ]
        if not listed:
            place.refuse("Every step is the body of a loop, so none would start.")
        return [self._step(each, scope, place.at(n)) for each, n in listed]

    def _step(self, data: Any, scope: Scope, place: Place) -> Marked:
        step, run = place.parse(shapes.Step, data), scope.run
        run.draft.pass_over(step, place, shapes.NOT_APPLIED, shapes.IDLE)
        name = unique(scope.prefix + step.id, run.taken)
        goes_on = b.negated(scope.rounds[0].is_stopped) if scope.rounds else None
        when = b.all_of(goes_on, condition(step.run_condition, scope, place.at("runCondition")))
        if not (step.type or step.loop or step.template_call or step.parallel_delegations):
            return run.draft.change(self._work(step, name, scope, place), when=when)
        for key in filter(step.model_fields_set.__contains__, _OF_AN_AGENT):
            alias = shapes.Step.model_fields[key].alias or key
            place.at(alias).refuse(
                f"`{alias}` can be kept only on a step with a prompt of its own."
            )
        keys = self._group(step, name, scope, place)
        keys["when"] = b.all_of(when, keys.get("when"))
        gate = _gate(step, scope, place)
        if gate == b.FALSE or step.loop is None:
            return run.draft.step(place, name, approval=gate, **keys)
        when, after = keys.pop("when"), unique(f"{name}-confirmed", run.taken)
        rounds = run.draft.step(place, name, **keys)  # its gate would be asked in every round
        return run.draft.step(place, after, when=when, approval=gate, steps=[rounds])

    def _work(self, step: shapes.Step, name: str, outer: Scope, place: Place) -> Marked:
        scope, run = replace(outer, is_repeated=bool(step.assessment_consequences)), outer.run
        returns, words, is_blocked = wanted(step, name, scope, place)
        text = b.paragraphs(prompt(step, scope, place), *words)
        start = scope.rounds[-1].reads_from if scope.rounds else len(run.reads)
        gate = b.all_of(_gate(step, scope, place), b.negated(is_blocked))
        until = (
            b.all_of(b.ended(name, "passed"), b.negated(is_blocked)) if scope.is_repeated else None
        )
        made = run.draft.step(place, name, prompt=text, returns=returns, approval=gate, until=until)
        run.setters.append((made, start))
        decides = step.output_contract and step.output_contract.contract_ref == LOOP_CONTROL
        if decides and scope.rounds and scope.rounds[0].loop.is_decided:
            scope.rounds[0].deciders.append(name)
        return made

    def _group(self, step: shapes.Step, name: str, scope: Scope, place: Place) -> dict[str, Any]:
        if step.prompt or step.prompt_blocks:
            message = "'prompt' is not applied on a step that holds other steps."
            scope.run.draft.once(place.at("prompt"), "prompt", message)
        match step.type, step.loop, step.template_call, step.parallel_delegations:
            case "loop", shapes.Loop() as loop, None, []:
                return loop_keys(
                    loop, name, scope, place.at("loop"), lambda s: self._body(step, s, place)
                )
            case None, None, shapes.Call() as call, []:
                return {"steps": self._routine(call, name, scope, place.at("templateCall"))}
            case "parallel", None, None, [_, *_] as delegations:
                at = place.at("parallelDelegations")
                steps = [
                    self._delegated(d, f"{name}-{n + 1}", scope, at.at(n))
                    for n, d in enumerate(delegations)
                ]
                return {"parallel": True, "steps": steps}
        place.refuse(
            f"'{step.id}' must be one thing: `type: loop` with a `loop`, `type: parallel` with "
            "`parallelDelegations`, or a `templateCall`."
        )

    def _body(self, step: shapes.Step, scope: Scope, place: Place) -> list[Marked]:
        if isinstance(step.body, list) and step.body:
            return [
                self._step(each, scope, place.at("body", n)) for n, each in enumerate(step.body)
            ]
        for n, each in enumerate(scope.file.steps):
            if lookup(each, "id") == step.body != step.id:
                return [self._step(each, scope, scope.files[-1].at("steps", n))]
        place.at("body").refuse(
            "A loop's `body` is a list of steps, or the id of a top-level step."
        )

    def _routine(self, call: shapes.Call, name: str, scope: Scope, place: Place) -> list[Marked]:
        """Inline a routine. Its steps share the caller's context, so they form a group, not a
        `uses`."""
        if scope.arguments is not None:
            place.refuse("A routine that is called cannot call another.")
        if not call.template_id.startswith(_ROUTINE):
            place.refuse(f"'{call.template_id[:200]}' is no {_ROUTINE}NAME.")
        stem = call.template_id.removeprefix(_ROUTINE)
        files = self.routines.enter([f"wr.routine-{stem}", f"routine-{stem}"], place, scope.files)
        file = parsed(files[-1], scope.run.draft)
        return self.of_file(
            replace(scope, file=file, files=files, prefix=f"{name}.", arguments=call.args)
        )

    def _delegated(self, each: shapes.Delegation, name: str, scope: Scope, place: Place) -> Marked:
        draft = scope.run.draft
        draft.pass_over(each, place, {}, shapes.IDLE)
        when = condition(each.run_condition, scope, place.at("runCondition"))
        given = {key: scope.read(source) for key, source in each.context_mapping.items()}
        for key, value in (({"goal": each.goal} if each.goal else {}) | each.args).items():
            given[key] = scope.text(value, place) if isinstance(value, str) else Constant(value)
        book = self.subagent(
            self.routines.enter([each.workflow_id], place, scope.files), list(given)
        )
        return draft.step(place, unique(name, scope.run.taken), when=when, with_=given, uses=book)


def parsed(top: Place, draft: Draft) -> shapes.Workflow:
    file = top.parse(shapes.Workflow, top.document.data)
    draft.pass_over(file, top, shapes.NOT_APPLIED, shapes.IDLE)
    ids = set[str]()
    for where, step in _every(file.steps, ("steps",)):
        if (name := str(lookup(step, "id"))) in ids and lookup(step, "id") is not None:
            top.at(*where, "id").refuse(f"The step id '{name}' appears twice.")
        ids.add(name)
    return file


def _gate(step: shapes.Step, scope: Scope, place: Place) -> Node:
    written, place = step.require_confirmation, place.at("requireConfirmation")
    if isinstance(written, bool):
        return Constant(written)
    if not isinstance(written, dict):
        place.refuse("`requireConfirmation` takes true, false, a condition, or a `kind`.")
    if "kind" in written:
        written, place = place.parse(shapes.Confirmation, written).condition, place.at("condition")
    return condition(written, scope, place)


def _named_bodies(steps: list[Any]) -> list[str]:
    bodies = (lookup(step, "body") for _, step in _every(steps, ()))
    return [body for body in bodies if isinstance(body, str)]


def _every(steps: Any, where: tuple[Key, ...]) -> Iterator[tuple[tuple[Key, ...], Any]]:
    for n, step in enumerate(steps if isinstance(steps, list) else ()):
        yield (*where, n), step
        yield from _every(lookup(step, "body"), (*where, n, "body"))
