"""One scenario, played through the same `decide` and `evolve` as a real run."""

from collections import Counter

from msgspec import UNSET

from waypost.application.scenarios.cues import cue, take_next, time_up
from waypost.application.scenarios.scenario import Entry, Keys, Reached, Remark, Scenario
from waypost.application.scenarios.script import Script
from waypost.domain.core.errors import WaypostError
from waypost.domain.core.events import ActionClosed, ActionOpened, Event
from waypost.domain.core.limits import Limits
from waypost.domain.expressions.schemas import Misfit
from waypost.domain.workflow import commands
from waypost.domain.workflow.decide import decide
from waypost.domain.workflow.events import GroupStarted, Setting
from waypost.domain.workflow.evolve import evolve
from waypost.domain.workflow.flow.outcomes import left_failed
from waypost.domain.workflow.graph import Instance
from waypost.domain.workflow.isolation import takeable
from waypost.domain.workflow.outputs import accepted, parsed
from waypost.domain.workflow.process import Process
from waypost.domain.workflow.progress import Visit
from waypost.domain.workflow.state import Workflow
from waypost.domain.workflow.steps import Compute

MAX_VISITS = 1_000
"""The most visits to one instance. Beyond this, the run is assumed never to end."""


class Halted(Exception):
    """The scenario cannot be played any further."""

    def __init__(self, message: str, keys: Keys) -> None:
        super().__init__(message)
        self.remark = Remark(message, keys)


class Play:
    """Plays one scenario. Parallel steps are taken one at a time, in the written order."""

    def __init__(self, process: Process, scenario: Scenario) -> None:
        self.run = Workflow(definition=process, mode=scenario.mode, task=scenario.task)
        self.script = Script(scenario)
        self.path: list[Instance] = []
        self.prompts: dict[str, str] = {}
        """The last prompt of each step, and of each instance."""
        self._scenario = scenario
        self._visits = Counter[str]()

    @property
    def reached(self) -> Reached:
        """The outcome reached. If it is left to the agent, any step that stayed failed means
        failure."""
        if not self.run.finished:
            return "waiting"
        failed = self.run.outcome != "success" if self.run.outcome else left_failed(self.run)
        return "failure" if failed else "success"

    def play(self, limits: Limits) -> None:
        """Go on until the run ends or only a person could help. Raises `Halted`."""
        setting = Setting("RUN_ID", "RUN_DIR", limits.items, limits.output_bytes)
        inputs, context = self._scenario.inputs, self._scenario.context
        self._give(commands.Select(context, inputs=inputs, setting=setting), ("inputs",))
        self._give(take_next(self.run), ())
        while not self.run.finished and (move := self._next_move()):
            self._give(*move)

    def _next_move(self) -> tuple[commands.WorkflowCommand, Keys] | None:
        run = self.run
        for visit in run.visits():
            for group in visit.instance.lineage():
                is_timed = group.key in run.timers and not group.is_leaf
                if is_timed and (entry := self.script.entry(group)).timed_out:
                    return time_up(run, group.key), entry.keys
            if visit.ready:
                return take_next(run), ()
            entry = self.script.entry(visit.instance)
            if command := cue(run, visit, entry):
                self._require_output(visit, entry, command)
                return command, entry.keys
        return None

    def _require_output(self, visit: Visit, entry: Entry, command: object) -> None:
        """Halt if a default output does not fit, so that it does not silently fail the step."""
        step = visit.instance.step
        try:
            match command:
                case commands.Submit(result=result, output=output):
                    accepted(self.run, step, output, result)
                case commands.RecordCommand(stdout=stdout, exit_code=0) if entry.output is UNSET:
                    parsed(step, stdout)
        except Misfit as misfit:
            key = visit.instance.key
            if entry.output is UNSET:
                message = (
                    f"Give '{key}' an `output`. An empty one does not fit `returns`: {misfit}."
                )
                raise Halted(message, entry.keys or ("steps",)) from None
            message = f"The output of '{key}' would be refused: {misfit}."
            raise Halted(message, (*entry.keys, "output")) from None

    def _give(self, command: commands.WorkflowCommand, keys: Keys) -> None:
        try:
            events = decide(self.run, command)
        except WaypostError as refusal:
            raise Halted(f"A run would refuse this: {refusal.message}", keys) from None
        if not events and not isinstance(command, commands.Select):
            if isinstance(command, commands.Claim) and not takeable(self.run):
                return
            raise Halted(f"The run does not move on at '{self.run.visit.instance.key}'.", keys)
        for event in events:
            self.run = evolve(self.run, event)
            self._watch(event)

    def _watch(self, event: Event) -> None:
        if not isinstance(event, ActionOpened | ActionClosed | GroupStarted):
            return
        instance = self.run.definition.instance(event.step, event.instance)
        if isinstance(event, ActionClosed):
            self.path.append(instance)
            return
        self.script.begin_visit(instance)
        if instance.is_loop:
            return
        if instance.step.steps or isinstance(instance.step.action, Compute):
            self.script.entry(instance)  # these may end without ever needing it
        if visit := self.run.active.get(instance.key):
            self.prompts[instance.key] = self.prompts[event.step] = visit.prompt
        self._visits[instance.key] += 1
        if self._visits[instance.key] > MAX_VISITS:
            raise Halted(
                f"The run does not end: '{instance.key}' was taken {MAX_VISITS:,} times. An entry "
                "that is not in a list holds for every visit, and a step whose approval is "
                "rejected is handed out again.",
                ("steps",),
            )
