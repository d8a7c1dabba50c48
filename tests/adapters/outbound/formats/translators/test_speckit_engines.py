"""Generated workflows take the same path, with the same outputs, in Spec Kit's engine and ours."""

import json
import os
from itertools import count
from random import Random

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.translations import read, save

WORKFLOWS = int(os.environ.get("WAYPOST_TEST_WORKFLOWS", "20"))
MOST_SHELLS = 8
"""Past this many, a workflow gets no further branch or loop."""
INPUTS = {
    "n": {"type": "number", "default": 2},
    "word": {"type": "string", "default": "False"},
    "flag": {"type": "boolean", "default": True},
    "unset": {"type": "string"},
}


class Writer:
    """Each shell step adds its id and a value to the file `trace`, and counts its own visits."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.numbers = count(1)
        self.shells, self.others = ["s1"], []

    def value(self):
        near = self.pick([*self.shells[-3:], f"s{self.random.randint(1, 12)}"])
        of_steps = [
            f"steps.{near}.{end}" for end in ("output.stdout", "output.exit_code", "status")
        ]
        plain = ["inputs.n", "inputs.word", "inputs.unset", "(inputs.unset | default('two'))"]
        return self.pick([*of_steps, *of_steps, self.pick(plain), *self.others[-2:]])

    def test(self, depth=2):
        literal = self.pick(["0", "1", "2", "'1'", "'2'", "'two'", "'failed'", "null"])
        forms = [
            self.value,
            lambda: "inputs.flag",  # never compared with a number, which Python would take it for
            lambda: f"{self.value()} {self.pick(['<', '<=', '>', '>='])} {self.pick('123')}",
            lambda: f"{self.value()} {self.pick(['<', '>='])} inputs.n",
            lambda: (
                f"steps.{self.pick(self.shells)}.output.stdout {self.pick(['==', '!='])} {literal}"
            ),
            lambda: f"steps.{self.pick(self.shells)}.output.exit_code == {self.pick('01')}",
            lambda: f"{self.value()} {self.pick(['in', 'not in'])} ['2', 'completed', 0]",
            lambda: f"(steps.{self.pick(self.shells)}.status | contains('fail'))",
        ]
        joined = [
            lambda: f"{self.test(depth - 1)} {self.pick(['and', 'or'])} {self.test(depth - 1)}",
            lambda: f"not ({self.test(depth - 1)})",
        ]
        return self.pick(forms + joined * depth)()

    def shell(self, more=""):
        name = f"s{next(self.numbers)}"
        shown, tally = (
            braced(self.pick([self.value(), self.test(1)])),
            f"$(grep -c '^{name} ' trace)",
        )
        step = {"id": name, "type": "shell"}
        step["run"] = f'echo "{name} {shown} {more}" >> trace; n={tally}; printf %s "$n"'
        self.shells.append(name)
        if self.random.random() < 0.25:
            step["run"] += f'; [ "$n" -gt {self.pick("012")} ]'
            step["continue_on_error"] = self.random.random() < 0.85
        return step

    def steps(self, depth):
        return [each for _ in range(self.random.randint(1, 3)) for each in self.step(depth)]

    def step(self, depth):
        depth *= len(self.shells) < MOST_SHELLS
        kind = self.pick(["shell", *["if", "switch", "while", "do-while", "fan-out"] * bool(depth)])
        if kind == "shell":
            return [self.shell()]
        step = {"id": f"{kind}-{self.random.getrandbits(32)}", "type": kind}
        if kind == "fan-out":
            return self.fan_out(step)
        if kind == "switch":
            keys = self.random.sample(["1", "2", "0", "True", "completed", ""], 2)
            step["expression"] = braced(self.pick([self.value(), self.value(), "inputs.flag"]))
            step["cases"] = {key: self.steps(depth - 1) for key in keys}
            return [step | {"default": self.steps(depth - 1)}]
        if kind == "if":
            step |= {"condition": braced(self.test()), "then": self.steps(depth - 1)}
            return [step | self.pick([{}, {"else": self.steps(depth - 1)}])]
        step |= {"steps": self.steps(depth - 1), "max_iterations": self.random.randint(1, 3)}
        return [step | {"condition": self.pick([braced(self.test()), braced(self.test()), True])}]

    def fan_out(self, step):
        name, items = step["id"], self.pick([[], ["a"], ["a b", 2], ["x", "y"], ["x"], "no list"])
        listing = {"id": f"{name}-list", "type": "shell", "output_format": "json"}
        listing["run"] = f"echo '{json.dumps({'items': items})}'"
        step["items"] = braced(f"steps.{name}-list.output.data.items")
        step |= {"step": self.shell(braced("item")), "continue_on_error": self.pick([True, False])}
        gather = {"id": f"{name}-in", "type": "fan-in", "wait_for": [f"{name}-list"]}
        gather["output"] = {"code": braced("fan_in.results[0].exit_code")}
        self.others += [f"steps.{name}.output.results[0].stdout", f"steps.{name}-in.output.code"]
        return [listing, step, gather]


def braced(expression):
    return f"{{{{ {expression} }}}}"


@pytest.mark.parametrize("seed", range(WORKFLOWS))
def test_both_engines_agree(place, seed):
    engine = pytest.importorskip("specify_cli.workflows.engine")
    writer = Writer(seed)
    steps = [writer.shell(), *writer.steps(3 if seed % 3 else 2), writer.shell()]
    about = {"id": "flow", "name": "Flow", "version": "1.0.0"}
    data = {"schema_version": "1.0", "workflow": about, "inputs": INPUTS, "steps": steps}
    path, trace = save(place, ".specify/workflows/flow/workflow.yml", data), place.folder / "trace"

    definition = engine.WorkflowDefinition.from_yaml(path)
    theirs = engine.WorkflowEngine(place.folder).execute(definition)
    expected = trace.read_text()
    trace.unlink()

    read(path)
    ours = Lead(place.open(definitions=[path], allow_verify=True), "flow")
    while ours.at == "waiting":
        ours.close()
    assert trace.read_text() == expected
    assert ours.run.outcome == {"completed": "success", "failed": "failure"}[theirs.status.value]
    for name in writer.shells:
        if (ending := ours.run.endings.get(name)) and ending.result != "skipped":
            output = theirs.step_results[name]["output"]
            assert (ending.output, ending.exit_code) == (output["stdout"], output["exit_code"])
