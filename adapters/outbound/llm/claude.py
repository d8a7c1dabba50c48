"""The `claude` program as a provider: one session for a run, resumed at each turn."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which
from subprocess import PIPE
from typing import Any
from uuid import uuid4

from waypost.adapters.outbound.llm.claude_output import (
    Result,
    keeps_running_total,
    may_continue,
    read_result,
    usage_of,
)
from waypost.application.guidance.provider import Completion, Message, ProviderError

_SYSTEM = "Follow the instructions in the first message. End every reply with one JSON object."
_NO_TOOLS = ("--tools", "", "--disallowedTools", "mcp__*")


class ClaudeProvider:
    """The program's own tools are off unless `own_tools`, and its permission checks stay on.

    `timeout` is in seconds, for each turn. `arguments` are added to every call.
    """

    def __init__(
        self,
        model: str = "haiku",
        *,
        timeout: float = 300,
        own_tools: bool = False,
        program: str | Path = "claude",
        arguments: Sequence[str] = (),
        cwd: str | Path | None = None,
    ) -> None:
        self.model = model
        self.timeout = timeout
        self._program = str(program)
        self._arguments = [*(() if own_tools else _NO_TOOLS), *arguments]
        self._cwd = cwd
        self._session: str | None = None
        self._priced: Result | None = None
        """The session's last result that had a cost."""
        self._version: bytes | None = None
        self._busy = False

    def reset_session(self) -> None:
        self._require_idle()
        self._session = self._priced = self._version = None

    async def call(
        self, messages: list[Message], system: str, response_schema: dict[str, Any]
    ) -> Completion:
        self._require_idle()
        session = self._session or str(uuid4())
        if self._session:
            flags, prompt = ["--resume", session], messages[-1]["content"]
        else:
            flags = ["--session-id", session, "--system-prompt", _SYSTEM]
            prompt = "\n\n".join([system, *(f"[{m['role']}]\n{m['content']}" for m in messages)])
        flags += ["--model", self.model, "--json-schema", json.dumps(response_schema)]
        flags = ["--print", *flags, *self._arguments, "--output-format", "json"]
        self._busy = True
        try:
            reply, fault = read_result(*await self._run(flags, prompt))
            usage = usage_of(reply, await self._already_counted(reply))
        finally:
            self._busy = False
        if reply.total_cost_usd and (self._session or not fault):  # a failed start is not resumed
            self._priced = reply
        if fault:
            raise ProviderError(fault, usage=usage)
        self._session = reply.session_id or session
        return Completion(reply.structured_output, usage, reply.result, self._session)

    def locate(self) -> str:
        if path := which(self._program):
            return str(Path(path).absolute())
        raise ProviderError(
            f"The program '{self._program}' was not found. Install Claude Code and log in, "
            "or use an API model."
        )

    async def _already_counted(self, reply: Result) -> float:
        """The part of a reported cost that earlier turns have reported too."""
        if self._priced is None or not may_continue(self._priced, reply):
            return 0
        if self._version is None:
            _, self._version, _ = await self._run(["--version"], "")
        return (self._priced.total_cost_usd or 0) if keeps_running_total(self._version) else 0

    async def _run(self, flags: list[str], prompt: str) -> tuple[int | None, bytes, bytes]:
        """Run the program. The prompt goes to stdin, which has no length limit and parses no
        flags."""
        command = [self.locate(), *flags]
        # With CLAUDECODE set, the program assumes that it is nested and refuses to start.
        env = {name: value for name, value in os.environ.items() if name != "CLAUDECODE"}
        try:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=PIPE,
                env=env, cwd=self._cwd, start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            raise ProviderError(f"{command[0]} could not be started: {error.strerror}.") from error
        try:
            async with asyncio.timeout(self.timeout):
                out, err = await process.communicate(prompt.encode())
        except TimeoutError as error:
            await _stop(process)
            raise ProviderError(f"claude timed out after {self.timeout:g} seconds.") from error
        except asyncio.CancelledError:
            await _stop(process)
            raise
        return process.returncode, out, err

    def _require_idle(self) -> None:
        if self._busy:
            raise ProviderError("A ClaudeProvider holds one session. Give each run its own.")


async def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
