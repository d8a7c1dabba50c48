"""What is wrong with a scenario before it is played."""

from collections.abc import Iterator

from msgspec import UNSET

from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.application.scenarios.scenario import Entry, Keys, Remark, Scenario, step_of
from waypost.application.wording import one_line
from waypost.domain.workflow.graph import Node
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.steps import Ask, RunCommand, Wait


def mistakes_in(scenario: Scenario, process: Process) -> Iterator[Remark]:
    for name, given in scenario.steps.items():
        if unknown := _unknown(name, process, ("steps", name)):
            yield unknown
            continue
        node = process.nodes[step_of(name, process.nodes)]
        for entry in given if isinstance(given, tuple) else (given,):
            for key, why in _misplaced(entry, node, process):
                yield Remark(f"'{node.step.name}' {why}", (*entry.keys, key))


def mistakes_in_expect(scenario: Scenario, process: Process) -> Iterator[Remark]:
    expect = scenario.expect
    for n, name in enumerate(expect.path or ()):
        if unknown := _unknown(name, process, where := ("expect", "path", n)):
            yield unknown
        elif (node := process.nodes[step_of(name, process.nodes)]).children:
            yield Remark(f"A path holds no groups. {_inside(node)}", where)
    for key, names in (("outputs", expect.outputs), ("prompts", expect.prompts)):
        yield from filter(None, (_unknown(name, process, ("expect", key, name)) for name in names))


def _unknown(name: str, process: Process, where: Keys) -> Remark | None:
    nodes = process.nodes
    if node := nodes.get(step_of(name, nodes)):
        loops, numbers = node.depth + bool(node.step.for_each), name[len(node.step.name) :]
        if not numbers or (numbers.count("[") in (loops, node.depth) and "[0" not in numbers):
            return None
        example = f"Write '{node.step.name}{'[1]' * loops}'."
        why = "Each `for_each` gives it one number, from 1." if loops else "It has no items."
        return Remark(f"There is no '{name}'. {why} {example}", where)
    used = next((each for each in nodes if each.endswith(f".{name}")), None)
    advice = f" Did you mean '{used}'?" if used else suggestion(name, nodes)
    advice = advice or f" Its steps: {one_line(', '.join(nodes), 300)}."
    return Remark(f"'{process.name}' has no step '{one_line(name)}'.{advice}", where)


def _misplaced(entry: Entry, node: Node, process: Process) -> Iterator[tuple[str, str]]:
    """Each key that the step has no use for, and why."""
    step, action = node.step, node.step.action
    does_work = action is None or isinstance(action, RunCommand)
    if node.children:
        instead = _inside(node)
    else:
        instead = "Give its `answer`." if isinstance(action, Ask) else "The playbook decides that."
    if entry.output is not UNSET and not does_work:
        yield "output", f"takes no `output`. {instead}"
    can_fail = does_work or (isinstance(action, Ask) and not action.options)
    if entry.result == "failed" and not can_fail:
        yield "result", f"cannot be made to fail by `result`. {instead}"
    if entry.result == "skipped" and action:
        yield "result", "is not an agent's step, so only its `when` can skip it."
    if entry.exit_code is not None and not isinstance(action, RunCommand):
        yield "exit_code", "has no `run`." + " Write `check: failed`." * bool(step.verify)
    elif entry.exit_code is not None and entry.result not in (None, _result_of(entry.exit_code)):
        yield "exit_code", f"cannot have {entry.result} with the exit code {entry.exit_code}."
    if entry.check and not step.verify:
        yield "check", "has no `verify`." + " Write `result`." * does_work
    if entry.timed_out and not step.timeout:
        yield "timed_out", "has no `timeout`."
    elif entry.timed_out and isinstance(action, Wait):
        yield "timed_out", "times out only if its `timeout` is shorter than its `wait`."
    if entry.at_max and not (step.routes or step.until):
        yield "at_max", "has no route and no `until`, so it has no `max`."
    if entry.answer is not None and (why := _unwanted(entry.answer, node, process)):
        yield "answer", why


def _unwanted(answer: str, node: Node, process: Process) -> str:
    if isinstance(action := node.step.action, Ask):
        known = [option.casefold() for option in action.options]
        if known and answer.strip().casefold() not in known:
            options = one_line(", ".join(action.options), 300)
            return f"has no option '{one_line(answer)}'. Its options: {options}."
        return ""
    if not (node.step.approval or process.gate_stages_under_enforce):
        return "has no `ask` and no `approval`, so nobody answers it."
    return "" if answer in ("approve", "reject") else "takes the answer `approve` or `reject`."


def _result_of(exit_code: int) -> str:
    return "failed" if exit_code else "passed"


def _inside(group: Node) -> str:
    first = next(node for node in group.walk() if not node.children)
    return f"Name a step inside '{group.step.name}', such as '{first.step.name}'."
