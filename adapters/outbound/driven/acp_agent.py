"""An agent that speaks the Agent Client Protocol. Each step has a process of its own."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Event

from msgspec.structs import replace

from waypost.adapters.outbound.driven.launch import Launch, command_for
from waypost.adapters.outbound.driven.transcript import transcript_for
from waypost.adapters.outbound.processes.pipes import Tail
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.application.driving.agents import Assignment, Listener, Permissions, Turn

TAIL_BYTES = 2_000


class AcpAgent:
    def __init__(
        self, name: str, launch: Callable[[Assignment], Launch], processes: ProcessRunner
    ) -> None:
        self.name = name
        self._launch = launch
        self._processes = processes

    def caveat(self, permissions: Permissions) -> str:
        return ""

    def work(self, assignment: Assignment, listener: Listener, cancel: Event) -> Turn:
        command = replace(command_for(self._launch(assignment), assignment, True), stdin=None)
        with ExitStack() as stack:
            transcript = stack.enter_context(transcript_for(assignment))
            try:
                process = stack.enter_context(self._processes.started(command))
            except (OSError, ValueError) as error:
                return Turn("fault", f"It could not be started: {error}.")
            if process is None:
                return Turn("cancelled")
            stderr = Tail(process.stderr, TAIL_BYTES, partial(transcript.write, "stderr"))
            # The SDK takes over a second to import, so that happens while the agent starts.
            from waypost.adapters.outbound.driven.acp_session import Session

            return Session(process, stderr, assignment, listener, transcript).hold(cancel)
