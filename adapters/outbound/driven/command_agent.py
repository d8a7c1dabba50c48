"""An agent as a command: the prompt on stdin, and the answer on stdout."""

from collections.abc import Callable
from functools import partial
from threading import Event
from time import monotonic

from msgspec.structs import replace

from waypost.adapters.outbound.driven.launch import Launch, command_for
from waypost.adapters.outbound.driven.transcript import Transcript, transcript_for
from waypost.adapters.outbound.processes.command import Completed
from waypost.adapters.outbound.processes.pipes import by_line
from waypost.adapters.outbound.processes.runner import ProcessRunner
from waypost.application.driving.agents import Assignment, Listener, Permissions, Turn, added
from waypost.application.wording import one_line

KEEP_BYTES = 10_000_000
MAX_OUTPUT_BYTES = 500_000_000
TAIL = 2_000


class Reader:
    """Parses the output of one run of a program. By default, all of stdout is the answer."""

    sees_tools = False

    def __init__(self, listener: Listener) -> None:
        self.listener = listener

    def line(self, line: bytes) -> None:
        if line.strip():
            self.listener.doing(one_line(line[:1_000].decode(errors="replace")))

    def turn(self, completed: Completed) -> Turn:
        if completed.exit_code:
            return Turn("failed", f"The agent {exited(completed)}")
        return Turn("answered", completed.stdout.text.strip())

    @staticmethod
    def caveat(permissions: Permissions) -> str:
        if permissions == "run":
            return ""
        return f"is a command, so waypost cannot hold it to permissions = '{permissions}'."


def exited(completed: Completed) -> str:
    said = (completed.stderr.text.strip() or completed.stdout.text.strip())[-TAIL:]
    return f"exited with {completed.exit_code}{': ' if said else '.'}{said}"


class CommandAgent:
    def __init__(
        self,
        name: str,
        launch: Callable[[Assignment], Launch],
        reader: type[Reader],
        processes: ProcessRunner,
    ) -> None:
        self.name = name
        self._launch = launch
        self._reader = reader
        self._processes = processes

    def caveat(self, permissions: Permissions) -> str:
        caveat = self._reader.caveat(permissions)
        return caveat and f"The agent '{self.name}' {caveat}"

    def work(self, assignment: Assignment, listener: Listener, cancel: Event) -> Turn:
        """Run the conversation. A command has no memory, so a follow-up repeats prompt and
        answer."""
        deadline, asked, cost = monotonic() + assignment.seconds, assignment, None
        with transcript_for(assignment) as transcript:
            while True:
                turn = self._ask(asked, self._reader(listener), transcript, cancel)
                turn = replace(turn, cost=(cost := added(cost, turn.cost)))
                if turn.ending != "answered" or not (more := listener.follow_up(turn)):
                    return turn
                prompt = f"{assignment.prompt}\n\n## Your earlier answer\n{turn.text}\n\n{more}"
                asked = replace(assignment, prompt=prompt, seconds=deadline - monotonic())

    def _ask(
        self, asked: Assignment, reader: Reader, transcript: Transcript, cancel: Event
    ) -> Turn:
        launch, read = self._launch(asked), by_line(reader.line)

        def on_stdout(chunk: bytes) -> None:
            transcript.write("stdout", chunk)
            read(chunk)

        transcript.write("prompt", f"{asked.prompt}\n")
        command = replace(
            command_for(launch, asked, reader.sees_tools),
            stdin=f"{asked.prompt}\n".encode(errors="replace"),
            keep_bytes=KEEP_BYTES,
            max_output_bytes=MAX_OUTPUT_BYTES,
            on_stdout=on_stdout,
            on_stderr=partial(transcript.write, "stderr"),
        )
        try:
            completed = self._processes.run(command, cancel)
        except (OSError, ValueError) as error:
            return Turn("fault", f"It could not be started: {error}.")
        read(b"\n")
        if completed.cancelled or completed.timed_out:
            return Turn("cancelled" if completed.cancelled else "timed_out")
        if completed.overflowed:
            return Turn("failed", f"The agent printed more than {MAX_OUTPUT_BYTES:,} bytes.")
        return reader.turn(completed)
