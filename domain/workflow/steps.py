"""A step of a workflow, independent of any file format."""

from typing import Any, Literal

from msgspec import Struct, field

from waypost.domain.expressions.tree import Expression, Schema

MAX_AT_ONCE = 100
"""How many steps or items `parallel: true` runs at once."""


class Action(Struct, frozen=True, omit_defaults=True, tag_field="does"):
    """What a step does when it is not work for an agent."""


class RunCommand(Action, frozen=True, tag="run"):
    command: str
    shell: str = ""
    keep: bool = False


class Ask(Action, frozen=True, tag="ask"):
    """A question for a person. Its text is the step's prompt."""

    options: tuple[str, ...] = ()


class Compute(Action, frozen=True, tag="value"):
    value: Expression


class Group(Action, frozen=True, tag="steps"):
    steps: "tuple[Step, ...]"


class Use(Action, frozen=True, tag="uses"):
    """Another playbook. The names of its steps start with the using step's name and a dot."""

    playbook: str
    steps: "tuple[Step, ...]"
    inputs: dict[str, Schema] = field(default_factory=dict)
    given: dict[str, Expression] = field(default_factory=dict)


class Wait(Action, frozen=True, tag="wait"):
    seconds: float


class End(Action, frozen=True, tag="finish"):
    """An early end of the playbook that holds the step. The reason is the step's prompt."""

    outcome: Literal["success", "failure"]


class Verify(Struct, frozen=True, omit_defaults=True):
    """What must hold for a step to count as done."""

    files: tuple[str, ...] = ()
    command: str = ""
    templates: dict[str, Expression] = field(default_factory=dict)
    """The template of each of `files` that has one."""
    expect: Literal["pass", "fail"] = "pass"
    keep: bool = False


class Route(Struct, frozen=True, omit_defaults=True):
    """Where a failure leads, and how many times before a person is asked."""

    goto: str
    max: int
    when: Expression | None = None


class Step(Struct, frozen=True, omit_defaults=True):
    name: str
    stage: str = ""
    prompt: str = ""
    required: bool = True
    needs: tuple[str, ...] = ()
    """The context that it needs. The steps that it needs are in `after`."""
    could_use: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    skip_flags: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    approval: bool = False
    needs_confirmation: bool = False
    verify: Verify | None = None
    on_failure: Route | tuple[Route, ...] | Literal["stop", "continue"] | None = None
    material: dict[str, Any] = field(default_factory=dict)
    """Whatever else goes to the agent with the prompt, such as key questions."""
    action: RunCommand | Ask | Compute | Group | Use | Wait | End | None = None
    template: Expression | None = None
    """The prompt, if it holds expressions."""
    returns: Schema | None = None
    when: Expression | None = None
    approval_when: Expression | None = None
    """With `approval`, the condition under which the gate applies."""
    after: tuple[str, ...] | None = None
    """The siblings that must have ended first. None means the default."""
    for_each: Expression | None = None
    alias: str = ""
    """A second name for `item`."""
    parallel: int = 0
    """The most items of its loop, or steps of its group, that may be active at once."""
    until: Expression | None = None
    max_rounds: int = 3
    timeout: float | None = None
    env: dict[str, Expression] = field(default_factory=dict)
    agent: str = ""
    read_only: bool = False
    isolate: bool = False

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix(f"{self.stage}.")

    @property
    def is_plain(self) -> bool:
        """Whether it is a fixed prompt, with at most a fixed check, a gate and one route."""
        route, verify = self.on_failure, self.verify or Verify()
        computed = self.template or self.when or self.approval_when or self.env or verify.templates
        return (
            not (self.action or computed or self.timeout or verify.keep)
            and self.returns is None
            and (route is None or (isinstance(route, Route) and not route.when))
        )

    @property
    def steps(self) -> "tuple[Step, ...]":
        return self.action.steps if isinstance(self.action, Group | Use) else ()

    @property
    def frees_steps(self) -> bool:
        """Whether this group's steps run in parallel. With `for_each`, its items do instead."""
        return bool(self.parallel) and not self.for_each

    @property
    def reads_context(self) -> bool:
        """Whether the caller's context or servers can make the rules skip it."""
        return bool(self.needs or self.skip_flags or self.servers)

    def default_needs(self, slot: int) -> tuple[int, ...]:
        """The slots that this group's step at `slot` waits for, if it has no `after`."""
        return () if self.frees_steps or not slot else (slot - 1,)

    @property
    def keeps(self) -> bool:
        """Whether its command or its check must still hold later."""
        kept_command = isinstance(self.action, RunCommand) and self.action.keep
        return kept_command or bool(self.verify and self.verify.keep)

    @property
    def expects_failure(self) -> bool:
        return bool(self.verify and self.verify.expect == "fail")

    @property
    def ends(self) -> bool:
        return isinstance(self.action, End)

    @property
    def waits(self) -> bool:
        """Whether it does nothing but wait, for a person or for the time."""
        return isinstance(self.action, Ask | Wait)

    @property
    def routes(self) -> tuple[Route, ...]:
        if isinstance(self.on_failure, Route):
            return (self.on_failure,)
        return self.on_failure if isinstance(self.on_failure, tuple) else ()
