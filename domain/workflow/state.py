"""The state of a workflow's run."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

from msgspec import field
from rpds import HashTrieMap, List

from waypost.domain.code import Code, CodeWanted
from waypost.domain.core import run as core
from waypost.domain.core.vocabulary import START, Mode, Outcome
from waypost.domain.expressions.tree import Json
from waypost.domain.workflow.events import Setting
from waypost.domain.workflow.graph import Instance, Node
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.progress import Arrival, Ending, Isolated, Scope, Trail, Visit, has
from waypost.domain.workflow.steps import Ask, Step


class Workflow(core.Run, frozen=True, kw_only=True):
    """A graph of step instances, keyed by name.

    Active work is in small dicts, which each event copies. Whatever grows with the run is in
    persistent maps, so that a step costs the same at any length. The lead agent is the one that
    follows the run without claiming steps, and `step` is the step that it holds.
    """

    definition: Process
    active: dict[str, Visit] = field(default_factory=dict)
    scopes: dict[str, Scope] = field(default_factory=lambda: {"": Scope()})
    arrivals: dict[str, Arrival] = field(default_factory=dict)
    timers: dict[str, tuple[int, Instance]] = field(default_factory=dict)
    endings: HashTrieMap[str, Ending] = HashTrieMap()
    sizes: HashTrieMap[str, int] = HashTrieMap()
    """How many items each loop has, or had when it ended or was cancelled."""
    rounds: HashTrieMap[str, int] = HashTrieMap()
    attempts: HashTrieMap[str, int] = HashTrieMap()
    failures: HashTrieMap[str, int] = HashTrieMap()
    routed: HashTrieMap[str, int] = HashTrieMap()
    variables: HashTrieMap[str, List[tuple[int, Json]]] = HashTrieMap()
    """The values that each field of an output has had, latest first, by their endings' numbers."""
    claims: HashTrieMap[str, int] = HashTrieMap()
    """The visit that each claim's token won."""
    voided: HashTrieMap[int, str] = HashTrieMap()
    """Why each void ticket is void, by visit."""
    counter: int = 0
    """The last number that was given to a visit, a scope, an ending or a timer."""
    turns: int = 0
    lead: int = 0
    """The visit that the lead agent holds, or held last."""
    lead_turn: int = 0
    position: int = 0
    """In a linear workflow, the current step's position, or else where to look for the next."""
    closed: int = 0
    """This and the next three are bitmasks over the definition's `leaves`."""
    skipped: int = 0
    missed: int = 0
    """The required steps that the caller skipped."""
    failed: int = 0
    last_failed: int = -1
    trail: Trail = (START,)
    inputs: dict[str, Json] = field(default_factory=dict)
    setting: Setting = Setting()
    context: frozenset[str] = frozenset()
    servers: tuple[str, ...] | None = None
    strict: bool = False
    confirmed: bool = False
    failed_by_rule: bool = False
    reason: str = ""
    """Why the run finished."""
    ended_on: Code | None = None
    kept_check: Visit | None = None
    """The kept check that is running again."""
    rechecks: dict[str, int] = field(default_factory=dict)
    """How often each kept check has passed since a step last closed or a person was asked."""
    outcome_check: Visit | None = None
    """The outcome command, which runs after the run has finished."""
    claimed: Outcome | None = None
    """The outcome that the agent reported, which counts if the outcome command cannot be run."""
    driven: bool = False
    """Whether a driver has ever driven the run."""
    left: frozenset[str] = frozenset()
    """The drivers that have stopped. Recording them lets any host know that they have."""
    start_commit: str = ""
    branch: str = ""
    """The branch of the run's own worktree, which exists once the run has `moved`."""
    moved: bool = False
    worktrees: dict[str, Isolated] = field(default_factory=dict)
    """The worktrees of isolated instances that have not been merged."""
    given_isolated_code: dict[str, Code] = field(default_factory=dict)
    given_code: Code | None = None
    """The code that came with the command being decided. No event sets it."""

    def worktree_of(self, instance: Instance | None) -> str:
        """The folder of the isolated work that an instance is part of, if it is part of any."""
        around = instance.lineage() if instance and self.worktrees else ()
        return next((own.folder for each in around if (own := self.worktrees.get(each.key))), "")

    def code_now(self, instance: Instance | None = None) -> Code | None:
        """The current code, or raise `CodeWanted`. A tree is slow, so is taken only on demand."""
        if worktree := self.worktree_of(instance):
            if worktree not in self.given_isolated_code:
                raise CodeWanted(worktree)
            return self.given_isolated_code[worktree]
        if self.folder and self.given_code is None:
            raise CodeWanted
        return self.given_code or self.code

    @property
    def held(self) -> Visit | None:
        """The step that the lead agent holds."""
        if self.step is not None:
            for visit in self.active.values():
                if visit.number == self.lead and visit.turn:
                    return visit
        return None

    @property
    def visit(self) -> Visit:
        """The lead agent's step, or else the first that is under way, or else an empty visit."""
        if visit := self.held or next(iter(self.active.values()), None):
            return visit
        return Visit(self.definition.root.only, self.counter)

    @property
    def current_step(self) -> Step:
        return self.visit.instance.step

    @property
    def unconfirmed(self) -> bool:
        return self.step is not None and self.current_step.needs_confirmation and not self.confirmed

    @property
    def routed_from(self) -> int | None:
        """In a linear workflow, the step whose failure led to the current one."""
        return self.last_failed if self.visit.feedback else None

    @property
    def reached_end(self) -> bool:
        if self.definition.is_linear:
            return self.position == len(self.definition.steps)
        return self.scopes[""].ended.bit_count() == len(self.definition.steps)

    def visits(self) -> list[Visit]:
        """Return the ready and active visits, in the written order. A finished run has none."""
        return self._in_order(list(self.active.values()))

    def ready(self) -> list[Visit]:
        return self._in_order([visit for visit in self.active.values() if visit.ready])

    def under_way(self) -> list[Visit]:
        return self._in_order([visit for visit in self.active.values() if not visit.ready])

    def _in_order(self, visits: list[Visit]) -> list[Visit]:
        if len(visits) > 1:
            visits.sort(key=attrgetter("instance.order"))
        return [] if self.finished else visits

    def numbered(self, number: int) -> Visit | None:
        found = (v for v in self.active.values() if v.number == number and not v.ready)
        aside = self.outcome_check if self.finished else self.kept_check
        aside = aside if aside and aside.number == number else None
        return aside if self.finished else next(found, aside)

    def scope_of(self, group: Instance) -> Scope | None:
        """A group's scope, as it is or as it was when the group last ended."""
        if scope := self.scopes.get(group.key):
            return scope
        ending = self.endings.get(group.key)
        return ending.scope if ending else None

    def size_of(self, group: Instance) -> int:
        return self.sizes.get(group.key, 0) if group.is_loop else len(group.node.children)

    def children(self, group: Instance) -> Iterator[Instance]:
        return map(group.child, range(self.size_of(group)))

    def is_halted(self, group: Instance) -> bool:
        """Whether this group, or one around it, has been stopped."""
        return any(scope.stops for each in group.lineage() if (scope := self.scopes.get(each.key)))

    def is_gate(self, node: Node) -> bool:
        """Whether the step itself asks a person, perhaps only under a condition."""
        process = self.definition
        return (
            node.step.approval
            or isinstance(node.step.action, Ask)
            or (
                process.gate_stages_under_enforce
                and self.mode is Mode.ENFORCE
                and node.parent is process.root
                and process.ends_stage(node.slot)
            )
        )

    def holds_gate(self, node: Node) -> bool:
        return node.holds_gate or self.is_gate(node)

    def has_ahead(self, step: str) -> bool:
        node = self.definition.nodes.get(step)
        if node is None or self.definition.is_linear:
            return node is not None and node.slot > self.position
        return not (self.closed | self.skipped) & node.leaf_bits

    def lacks(self, step: Step) -> tuple[str, ...]:
        return (
            tuple([name for name in step.needs if name not in self.context]) if step.needs else ()
        )

    def named(self, steps: int) -> list[str]:
        return [s.name for n, s in enumerate(self.definition.leaves) if has(steps, n)]
