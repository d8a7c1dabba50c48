"""The values that Archon's `$` variables have at one node."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from waypost.adapters.outbound.formats.document import Place
from waypost.adapters.outbound.formats.expressions import building as b
from waypost.adapters.outbound.formats.shapes import suggestion
from waypost.adapters.outbound.formats.translation.draft import Draft, unique
from waypost.adapters.outbound.formats.translators.archon.graph import Graph
from waypost.adapters.outbound.formats.translators.archon.project import Project
from waypost.domain.expressions import tree
from waypost.domain.expressions.tree import Constant, Node, path_to

ID, FIELD = r"[A-Za-z_][\w-]*", r"[A-Za-z_]\w*"
SETTINGS = ("ARTIFACTS_DIR", "WORKFLOW_ID", "BASE_BRANCH", "DOCS_DIR", "STATE_DIR")
MESSAGE = ("ARGUMENTS", "USER_MESSAGE")
PASSING = ("LOOP_USER_INPUT", "LOOP_PREV_OUTPUT", "REJECTION_REASON")
_EMPTY = ("CONTEXT", "ISSUE_CONTEXT", "EXTERNAL_CONTEXT")
VARIABLE = re.compile(
    rf"\$(?:INPUTS\.(?P<input>{ID})"
    rf"|(?P<previous>LOOP_PREV\.)?(?P<node>{ID})\.output\b(?:\.(?P<field>{FIELD}))?"
    rf"|(?P<name>{'|'.join([*SETTINGS, *MESSAGE, *PASSING, *_EMPTY])})\b)",
    re.ASCII,
)


@dataclass
class Run:
    """One playbook: the workflow's own, or that of a child."""

    draft: Draft
    project: Project
    is_a_child: bool = False
    inputs: dict[str, Any] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)

    @property
    def declared(self) -> list[str]:
        return [name for name in self.inputs if name not in (*SETTINGS, *MESSAGE)]

    def input(self, name: str, default: object = "") -> Node:
        self.inputs.setdefault(name, {"default": default})
        return path_to("inputs", name)

    def setting(self, name: str) -> Node:
        match name:
            case "ARTIFACTS_DIR" | "WORKFLOW_ID":
                return path_to("run", "dir" if name == "ARTIFACTS_DIR" else "id")
            case "BASE_BRANCH":
                return self.input(name, self.project.base_branch)
            case "DOCS_DIR":
                return self.input(name, self.project.docs_folder)
            case "STATE_DIR":  # the folder of all runs' folders, which git ignores
                return b.any_of(self.input(name), b.text(path_to("run", "dir"), "/.."))
        return self.input(MESSAGE[0]) if self.is_a_child else path_to("run", "task")


@dataclass
class Previous:
    """The outputs of a loop's previous round that are read, and that a step must therefore save."""

    step: str
    nodes: dict[str, Place] = field(default_factory=dict)


@dataclass(frozen=True)
class Scope:
    run: Run
    files: tuple[Place, ...]
    """The workflows that led here, each including or calling the next."""
    prefix: str = ""
    bound: dict[str, Node] = field(default_factory=dict)
    includes: int = 0
    """The depth of includes. Inside an include, the only inputs are those that were bound."""
    stops: bool = False
    """Whether a failure ends the list at once, as in a loop."""
    sights: tuple[tuple[Graph, str | None], ...] = ()
    """The lists in scope, innermost first, each with the node that reads. None reads after all."""
    passing: dict[str, Node] = field(default_factory=dict)
    previous: Previous | None = None

    def at(self, graph: Graph, node: str | None) -> Scope:
        return replace(self, sights=((graph, node), *self.sights))

    def new_id(self, name: str) -> str:
        return unique(self.prefix + name, self.run.taken)

    def beside(self, step: str, suffix: str) -> str:
        """Return a unique id for a helper step that is added for another step."""
        return unique(f"{step}-{suffix}", self.run.taken)

    def text(self, written: str, place: Place, is_shared: bool = False) -> tree.Template:
        """Compile a text. A command's file `is_shared` among workflows, and may name another's
        nodes."""
        parts: list[str | Node] = []
        for before, found in pieces(written):
            is_quoted = found and written.count("`", 0, found.start()) % 2
            parts += [
                before,
                self.variable(found, place, is_shared or bool(is_quoted)) if found else "",
            ]
        return b.text(*parts)

    def value(self, written: Any, place: Place) -> Node:
        """Compile a value. Text that consists of one variable keeps that variable's type."""
        if isinstance(written, dict) and "from" in written:
            found = VARIABLE.fullmatch(str(written["from"]).strip())
            if not found or not found["node"] or found["previous"]:
                place.refuse("`from` takes a node's output, such as $plan.output.")
            value, (graph, _) = self.variable(found, place), self._sight(found["node"], place)
            is_skipped = b.ended(graph.made[found["node"]].output.step, "skipped")
            return tree.If(b.negated(is_skipped), value, Constant(written.get("if_skipped")))
        if not isinstance(written, str):
            return Constant(written)
        found = VARIABLE.fullmatch(written.strip())
        return self.variable(found, place) if found else self.text(written, place)

    def variable(self, found: re.Match[str], place: Place, may_lack: bool = False) -> Node:
        if found["name"]:
            return self.named(found["name"], place)
        if found["input"]:
            return self.input(found["input"], place)
        if found["previous"]:
            return self._of_last_round(found["node"], found["field"], place)
        if may_lack and (why := self._why_unseen(found["node"])):
            self.run.draft.once(place, found[0], f"`{found[0]}` is empty. {why}", found[0])
            return Constant("")
        return self.output(found["node"], found["field"], place)

    def named(self, name: str, place: Place) -> Node:
        if name == "LOOP_PREV_OUTPUT" and self.previous:
            return self._of_last_round("", None, place)
        if name in (*PASSING, *_EMPTY):
            return self.passing.get(name, Constant(""))
        return self.run.setting(name)

    def input(self, name: str, place: Place) -> Node:
        if name not in self.bound and self.includes:
            place.refuse(
                f"Nothing gives $INPUTS.{name} a value. Add it to the include's `with`.", name
            )
        return self.bound.get(name) or self.run.input(name)

    def output(self, name: str, key: str | None, place: Place) -> Node:
        graph, reader = self._sight(name, place)
        output = graph.made[name].output
        value = output.field(key) if key else output.whole
        if reader is None or graph.unfailed[reader] & graph.nodes[name].bit:
            return value
        is_sound = b.negated(b.ended(output.step, "failed"))
        return b.or_fail(value, is_sound, f"the output of the failed {name}")

    def _sight(self, name: str, place: Place) -> tuple[Graph, str | None]:
        if why := self._why_unseen(name):
            place.refuse(why, f"${name}")
        return next(sight for sight in self.sights if name in sight[0].nodes)

    def _why_unseen(self, name: str) -> str:
        for graph, reader in self.sights:
            if name in graph.nodes:
                is_seen = reader is None or graph.upstream[reader] & graph.nodes[name].bit
                why = f"'{name}' may not have ended when '{reader}' reads it."
                return "" if is_seen else f"{why} Add it to `depends_on`."
        known = [each for graph, _ in self.sights for each in graph.nodes]
        return f"There is no node '{name}'.{suggestion(name, known)}"

    def _of_last_round(self, name: str, key: str | None, place: Place) -> Node:
        if self.previous is None:
            return Constant("")
        self.previous.nodes.setdefault(name, place)
        value = b.output(self.previous.step, name or "$output")
        return b.field(b.filtered(value, "from_json"), key) if key else value


def pieces(text: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each variable, with the text before it. The last piece has only text."""
    done = 0
    for found in VARIABLE.finditer(text):
        yield text[done : found.start()], found
        done = found.end()
    yield text[done:], None
