"""Routines: building one from exchanges with the program, and running it."""

import re
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import get_args

from waypost.application.caller import Caller
from waypost.application.routines.answers import Saved
from waypost.application.routines.console import Console
from waypost.application.routines.finding import find_routine
from waypost.application.routines.ports import Blind, Bridge, RoutineFiles
from waypost.application.routines.recording import Recording
from waypost.application.routines.report import Progress, RunReport, report_of
from waypost.application.routines.runner import Runner, follow
from waypost.application.runs.replies import NextCall, Resumption
from waypost.application.runs.update import RunUpdate
from waypost.application.workspace import Workspace
from waypost.domain.core.errors import InvalidInput, Refused
from waypost.domain.core.run import Finish
from waypost.domain.routine.commands import Begin, Save
from waypost.domain.routine.events import Choice
from waypost.domain.routine.protocol import is_looping
from waypost.domain.routine.script import BRIDGE, Script
from waypost.domain.routine.state import Routine

MAX_LOOPS = 10_000
MAX_SAVED = 100
_DETAILS = ("status", "completed_steps", "loops_completed", "errors", "stop_reason", "in_doubt")


class Routines(Console):
    """One caller's access to the program: single commands, as in `Console`, and routines."""

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        bridge: Bridge | None,
        runner: Runner,
        files: RoutineFiles,
    ) -> None:
        super().__init__(bridge, Recording(workspace, caller))
        self._workspace = workspace
        self._runs = workspace.runs
        self._caller = caller
        self._runner = runner
        self._files = files

    def execute_routine(
        self,
        routine: str = "",
        start_step: str | int | None = None,
        max_loops: int | None = None,
        run_id: str | None = None,
        in_doubt: Choice | None = None,
        timeout_ms: int | None = None,
        request_id: str | None = None,
        cancelled: Event | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> RunReport:
        """Start a routine, or continue the run `run_id`. After `timeout_ms` it is left running."""
        bridge = self._bridge
        if in_doubt not in (None, *get_args(Choice)) or (in_doubt and not run_id):
            raise _invalid("in_doubt is 'resend' or 'skip', and goes with a run_id.")
        if max_loops is not None and max_loops < 1:
            raise _invalid("max_loops is 1 or more.")
        if not (routine or run_id):
            raise _invalid("Name a routine, or give the run_id of one to go on with.")
        begin = Begin(max_loops or MAX_LOOPS, "" if start_step is None else str(start_step))
        update = (
            self._reopen(run_id, routine, begin)
            if run_id
            else self._start(routine, begin, request_id)
        )
        if not update.run.finished and (
            going := self._runner.drive(update, bridge, self._caller, in_doubt, request_id)
        ):
            try:
                follow(going, timeout_ms, cancelled, on_progress)
            except KeyboardInterrupt:
                self._runner.stop(update.run_id)
                raise
        return self._report(update.run_id)

    def save_routine(
        self,
        name: str,
        description: str = "",
        last: int = MAX_SAVED,
        overwrite: bool = False,
        request_id: str | None = None,
    ) -> Saved:
        """Write the last exchanges that worked as a routine, and begin a new recording."""
        if self._caller.read_only:
            raise Refused("Read-only caller", f"'{self._caller.actor}' may not save routines.")
        if not re.fullmatch(r"\w[\w -]{0,99}", name) or name == BRIDGE or last < 1:
            raise _invalid(
                f"A name is up to 100 letters, digits, spaces, '-' and '_', other than '{BRIDGE}', "
                "and `last` is 1 or more."
            )
        taken = self._workspace.library.survey().found.get(name)
        earlier = self._recording.run_of(request_id)
        if taken and not earlier and not (overwrite and isinstance(taken.definition, Script)):
            advice = ", or pass overwrite" if isinstance(taken.definition, Script) else ""
            raise Refused("Name taken", f"{taken.path} has that name. Choose another{advice}.")
        run_id = earlier or self._recording.latest()
        successes = self._recording.successes(run_id)
        steps = successes[-min(last, self._workspace.limits.steps) :]
        if not steps:
            raise Refused("Nothing to save", "No command has worked yet. Call send_command first.")
        path = taken.path if taken else ""
        if not earlier:
            path = self._files.write(name, description, steps, path or None)
        self._recording.close(run_id, Save(name, description, last), request_id)
        left = len(successes) - len(steps)
        message = f"{left:,} earlier exchanges were left out. " if left else ""
        lines = [step.line for step in steps]
        return Saved(name, path, len(steps), lines, f"{message}Run it with execute_routine.")

    def resume(self, update: RunUpdate[Routine]) -> Resumption:
        if not update.run.definition.steps:
            when = "with a name, to keep the commands that have worked"
            return Resumption(NextCall("save_routine", {}, when))
        report = self._report(update.run_id)
        details = {key: getattr(report, key) for key in _DETAILS}
        return Resumption(report.next_call, report.message, details)

    def finish(self, run_id: str, command: Finish, request_id: str | None) -> RunUpdate[Routine]:
        if not self._caller.read_only:
            self._runner.stop(run_id)
        return self._runs.execute(run_id, command, self._caller, request_id)

    def _start(self, routine: str, begin: Begin, request_id: str | None) -> RunUpdate[Routine]:
        script = find_routine(self._workspace, routine, request_id)
        running = self._runner.running(script.name)
        earlier = self._workspace.run_of_request(request_id)
        if not earlier:
            self._require_reach()
        if running and running != earlier:
            raise Refused(
                "Already running",
                f"'{script.name}' is running as {running}. Pass that run_id to wait for it, or "
                "end it with finish_run.",
                run_id=running,
            )
        if not earlier:
            self._require_no_loop()
        mode = self._workspace.mode_for(script)
        return self._runs.start(script, begin, self._caller, mode=mode, request_id=request_id)

    def _reopen(self, run_id: str, routine: str, begin: Begin) -> RunUpdate[Routine]:
        update = self._runs.current(self._runs.resolve(run_id))
        script = update.run.definition
        if not isinstance(script, Script) or not script.steps:
            raise _invalid(f"Run {update.run_id} is of '{script.name}', which is not a routine.")
        if (
            routine not in ("", script.name)
            and find_routine(self._workspace, routine).name != script.name
        ):
            raise _invalid(f"Run {update.run_id} is of '{script.name}', not of '{routine}'.")
        if not (update.run.finished or self._runner.is_driven(update.run_id)):
            self._require_reach()
        if update.run.due == "begin" and not update.run.finished:
            return self._runs.execute(update.run_id, begin, self._caller)
        if begin.start_step:
            raise _invalid("A run goes on from where it stopped. Give start_step or run_id.")
        return update

    def _require_reach(self) -> None:
        """Refuse if the bridge is absent, so a mistyped folder neither fails a routine nor ends a
        run."""
        if absence := self._bridge.absence():
            raise Refused(
                "No bridge",
                f"{absence} Nothing was sent or recorded. Give --bridge the folder that is shared "
                "with the program, or start a simulated one with `waypost simulate DIR`.",
            )

    def _require_no_loop(self) -> None:
        with suppress(Blind):  # a routine that needs the state reports the error when it reads it
            if is_looping(self._bridge.state(settled=False)):
                raise Refused(
                    "Program is busy",
                    "The program's state shows an active_loop, so nothing was sent or recorded. "
                    "Wait for it to end, or end it with send_command.",
                )

    def _report(self, run_id: str) -> RunReport:
        # In this order, a run that ends in between is seen as finished and not as abandoned.
        driven = self._runner.is_driven(run_id)
        return report_of(self._runs.current(run_id), driven)


def _invalid(message: str) -> InvalidInput:
    return InvalidInput("Invalid arguments", message)
