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

import msgspec
from msgspec import Struct

from waypost.application.guidance.provider import Completion, Message, ProviderError, Usage

_SYSTEM = "Follow the instructions in the first message. End every reply with one JSON object."
_NO_TOOLS = ("--tools", "", "--disallowedTools", "mcp__*")


class _Tokens(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Envelope(Struct):
    subtype: str = "success"
    is_error: bool = False
    result: str | None = None
    errors: list[Any] = []
    structured_output: dict[str, Any] | None = None
    session_id: str | None = None
    total_cost_usd: float | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    usage: _Tokens | None = None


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
        self._busy = False

    def reset_session(self) -> None:
        self._require_idle()
        self._session = None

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
        self._busy = True
        try:
            reply = _envelope(*await self._run(flags, prompt))
        finally:
            self._busy = False
        self._session = reply.session_id or session
        return Completion(reply.structured_output, _usage(reply), reply.result, self._session)

    def locate(self) -> str:
        if path := which(self._program):
            return str(Path(path).absolute())
        raise ProviderError(
            f"The program '{self._program}' was not found. Install Claude Code and log in, "
            "or use an API model."
        )

    async def _run(self, flags: list[str], prompt: str) -> tuple[int | None, bytes, bytes]:
        """The prompt goes to stdin, where no length is too long and no text is taken for a flag."""
        command = [self.locate(), "--print", *flags, *self._arguments, "--output-format", "json"]
        # With CLAUDECODE set, the program takes itself to be nested and refuses to start.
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


def _envelope(code: int | None, out: bytes, err: bytes) -> _Envelope:
    printed = (err.strip() or out.strip())[-500:].decode(errors="replace") or "it printed nothing"
    try:
        reply = msgspec.json.decode(out, type=_Envelope)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        what = f"exited with code {code}" if code else "did not print a JSON result"
        raise ProviderError(f"claude {what}: {printed.rstrip('.')}.") from error
    if code or reply.is_error or reply.subtype != "success":
        why = "; ".join(map(str, reply.errors)) or reply.result or printed
        kind = f"exit code {code}" if reply.subtype == "success" else reply.subtype
        raise ProviderError(f"claude failed ({kind}): {why[:500].rstrip('.')}.")
    return reply


def _usage(reply: _Envelope) -> Usage:
    used = reply.usage or _Tokens()
    cached = (used.cache_read_input_tokens or 0) + (used.cache_creation_input_tokens or 0)
    return Usage(
        reply.cost_usd if reply.total_cost_usd is None else reply.total_cost_usd,
        reply.duration_ms,
        None if used.input_tokens is None else used.input_tokens + cached,
        used.output_tokens,
    )
