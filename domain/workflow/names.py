"""The names that an expression can read, as one instance of a step sees them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from waypost.domain.expressions.evaluate import ExpressionError, render
from waypost.domain.expressions.tree import Json, paths
from waypost.domain.workflow.graph import Instance, Node
from waypost.domain.workflow.progress import Ending
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Compute

_FIELDS = ("output", "result", "note", "exit_code")


class Lazy(Mapping[str, Any]):
    """A mapping that computes only the values that are read."""

    def __init__(self, look_up: Callable[[str], Any], keys: Callable[[], Iterable[str]]) -> None:
        self._look_up = look_up
        self._keys = keys

    def __getitem__(self, key: str) -> Any:
        value = self._look_up(key)
        if value is None and key not in self._keys():
            raise KeyError(key)
        return value

    def get(self, key: str, default: Any = None) -> Any:
        """A key whose value is null counts as missing, which saves listing the keys."""
        value = self._look_up(key)
        return default if value is None else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return len(list(self._keys()))


class Names:
    """The names for one instance's expressions.

    `own` stands in for the step's ending before it has one. `before` is for conditions evaluated
    before the step starts. Reading a value that a failure or the caller's skip affected makes the
    result `doubtful`. With `cautious`, so does reading a step that has not ended.
    """

    def __init__(
        self,
        run: Workflow,
        instance: Instance,
        own: Ending | None = None,
        before: bool = False,
        cautious: bool = False,
    ) -> None:
        self.doubtful = False
        self._run = run
        self._instance = instance
        self._own = own
        self._before = before
        self._cautious = cautious
        self._namespace = instance.node.namespace

    def get(self, name: str) -> Any:
        run = self._run
        match name:
            case "steps":
                return Lazy(self._step, self._step_ids)
            case "inputs":
                return self._inputs()
            case "vars":
                return Lazy(self._variable, self._variable_names)
            case "run":
                return {"id": run.setting.run_id, "task": run.task, "dir": run.setting.run_dir}
            case "loop":
                return self._loop()
        items = (each for each in self._enclosing() if each.is_item)
        item = next((each for each in items if name in ("item", each.step.alias)), None)
        scope = run.scope_of(item.parent) if item else None
        if item is None or scope is None or scope.items is None:
            self.doubtful = True
            return None
        return scope.items[item.slot]

    def _enclosing(self) -> Iterator[Instance]:
        """This instance and those around it in its own playbook."""
        for each in self._instance.lineage():
            if each.node is self._instance.node.playbook:
                return
            yield each

    def _loop(self) -> Json:
        for each in self._enclosing():
            in_round = not each.is_loop and not (self._before and each is self._instance)
            if each.step.until and in_round:
                self.doubtful |= each.key not in self._run.rounds
                return {"index": self._run.rounds.get(each.key)}
            if each.is_item:
                return {"index": each.slot + 1}
        return None

    def _inputs(self) -> dict[str, Json]:
        playbook = self._instance.node.playbook
        if playbook.parent is None:
            return self._run.inputs
        used = next(each for each in self._instance.lineage() if each.node is playbook)
        scope = self._run.scope_of(used)
        self.doubtful |= scope is None
        return (scope and scope.inputs) or {}

    def _variable(self, name: str) -> Json:
        run = self._run
        self.doubtful |= self._cautious or any(
            ending.result == "failed" or ending.by_caller for ending in self._latest_of_agents()
        )
        if self._own and isinstance(self._own.output, dict) and name in self._own.output:
            return self._own.output[name]
        values = run.variables.get(self._namespace + name)
        return next(iter(values))[1] if values else self._inputs().get(name)

    def _latest_of_agents(self) -> Iterator[Ending]:
        """The endings that might have set a variable, had they not failed or been skipped."""
        run = self._run
        for name in run.named(run.failed | run.skipped) if run.failed or run.skipped else ():
            node = run.definition.nodes[name]
            if node.step.returns is not None and (ending := self._ending(node)):
                yield ending

    def _variable_names(self) -> list[str]:
        prefix = self._namespace
        names = (
            name.removeprefix(prefix) for name in self._run.variables if name.startswith(prefix)
        )
        return sorted({*names, *self._inputs()})

    def _step_ids(self) -> list[str]:
        playbook = self._instance.node.playbook
        local = (node for node in playbook.walk() if node.playbook is playbook)
        return [node.step.name.removeprefix(self._namespace) for node in local]

    def _step(self, name: str) -> Lazy | None:
        node = self._run.definition.nodes.get(self._namespace + name)
        if node is None:
            return None
        return Lazy(lambda field: self._field(node, field), lambda: _FIELDS)

    def _field(self, node: Node, field: str) -> Json:
        ending = self._ending(node)
        if ending is None:
            self.doubtful |= self._cautious
            return None
        self.doubtful |= ending.by_caller or (field == "output" and self._is_unsound(ending))
        if field == "note" and ending.result == "skipped":
            return None
        return getattr(ending, field) if field in _FIELDS else None

    def _ending(self, node: Node) -> Ending | None:
        instance = self._instance_of(node)
        if self._own and instance.key == self._own.instance.key:
            return self._own
        endings = (self._run.endings.get(each.key) for each in instance.lineage())
        own = next(endings)
        return own or next((e for e in endings if e and e.result == "skipped"), None)

    def _instance_of(self, node: Node) -> Instance:
        """Choose a step's instance: the same item's inside its loop, and the last item's from
        outside."""
        shared = {each.node: each.suffix for each in self._instance.lineage() if each.is_item}
        suffix = ""
        for loop in reversed([each for each in node.lineage() if each.step.for_each]):
            if loop in shared:
                suffix = shared[loop]
            elif loop is not node:
                suffix += f"[{max(self._run.size_of(Instance.of(loop, suffix)), 1)}]"
        return Instance.of(node, suffix)

    def _is_unsound(self, ending: Ending, depth: int = 8) -> bool:
        """Whether an output results from a failure or the caller's skip, even through other
        steps."""
        if ending.result == "failed" or ending.by_caller:
            return True
        instance = ending.instance
        sources = [self._run.endings.get(child.key) for child in self._run.children(instance)]
        if isinstance(action := instance.step.action, Compute) and instance.is_leaf:
            read = {path[1] for path in paths(action.value) if path[0] == "steps" and path[1:]}
            nodes = (self._run.definition.nodes.get(instance.node.namespace + n) for n in read)
            sources += [self._ending(node) for node in nodes if node and node is not instance.node]
        return depth > 0 and any(self._is_unsound(e, depth - 1) for e in sources if e)


def filled_prompt(run: Workflow, instance: Instance) -> str:
    """A step's prompt with its values put in, or as written if they cannot be worked out."""
    if template := instance.step.template:
        with suppress(ExpressionError):  # `decide` fails such a step
            return render(template, Names(run, instance))
    return instance.step.prompt
