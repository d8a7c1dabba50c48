"""A transport for the ACP SDK, over a process that waypost started and will end."""

import asyncio
import re
from contextlib import suppress
from subprocess import Popen
from typing import Any

import msgspec

from waypost.adapters.outbound.driven.transcript import Transcript
from waypost.adapters.outbound.processes.pipes import Tail, by_line

Message = dict[str, Any]

_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def _whole(escape: re.Match[bytes]) -> bytes:
    """Replace a lone surrogate, which JavaScript can produce and no decoder here accepts."""
    return rb"\ufffd" if escape[1] else escape[0]


class Pipes:
    """The agent's pipes. Threads serve them, as asyncio can adopt pipes only on POSIX."""

    def __init__(self, process: Popen[bytes], transcript: Transcript) -> None:
        self.last_result: object = None
        """The latest reply, unparsed. Some versions of the SDK drop a prompt's `usage`."""
        self._process = process
        self._transcript = transcript
        self._loop = asyncio.get_running_loop()
        self._messages: asyncio.Queue[Message | None] = asyncio.Queue()
        self._sending = asyncio.Lock()
        self._out = Tail(process.stdout, 0, by_line(self._take))

    def end_if_dead(self) -> None:
        """End the stream if the agent has exited. A command that it left may hold the pipe open."""
        if self._process.poll() is not None or self._out.ends_within(0):
            self._out.ends_within(0.2)
            self._loop.call_soon(self._messages.put_nowait, None)

    async def send(self, message: Message) -> None:
        async with self._sending:
            await asyncio.to_thread(self._write, msgspec.json.encode(message) + b"\n")

    async def receive(self) -> Message | None:
        message = await self._messages.get()
        await asyncio.sleep(0)  # each update is handled in a task, which a reply must not overtake
        if message and "result" in message:
            self.last_result = message["result"]
        return message

    async def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        left = memoryview(data)
        try:
            while left:
                left = left[self._process.stdin.write(left) :]
        except (OSError, ValueError) as error:
            raise ConnectionError("Connection closed") from error

    def _take(self, line: bytes) -> None:
        try:
            message = msgspec.json.decode(_ESCAPE.sub(_whole, line), type=Message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            self._transcript.write("stdout", line + b"\n")
        else:
            with suppress(RuntimeError):  # the conversation is over
                self._loop.call_soon_threadsafe(self._messages.put_nowait, message)
