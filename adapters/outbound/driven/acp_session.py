"""One conversation over ACP, from the greeting to the end of the agent's process."""

import asyncio
import logging
from contextlib import suppress
from importlib.metadata import version
from subprocess import Popen, TimeoutExpired
from threading import Event
from time import monotonic
from typing import cast

import acp
from acp import schema
from msgspec.structs import replace
from pydantic import ValidationError

from waypost.adapters.outbound.driven.acp_client import Client
from waypost.adapters.outbound.driven.acp_pipes import Pipes
from waypost.adapters.outbound.driven.transcript import Transcript
from waypost.adapters.outbound.processes.pipes import Tail
from waypost.application.driving.agents import Assignment, Listener, Turn, added
from waypost.application.wording import one_line
from waypost.domain.core.events import Cost

START_SECONDS = 120
"""How long an agent may take to open a session. Gemini waits for every MCP server first."""

PARTING_SECONDS = 0.4
LOOK_EVERY_SECONDS = 0.05
LOGIN_REQUIRED = (-32000, 401, 403)

_STOPS = {
    "refusal": "The model refused the step.",
    "max_tokens": "The answer was cut off at the model's token limit.",
    "max_turn_requests": "The agent stopped at its limit of requests to the model.",
}

# The SDK logs a traceback for each update that is newer than its schema.
logging.getLogger("acp").addHandler(logging.NullHandler())


class Session:
    def __init__(
        self,
        process: Popen[bytes],
        stderr: Tail,
        assignment: Assignment,
        listener: Listener,
        transcript: Transcript,
    ) -> None:
        self._process = process
        self._stderr = stderr
        self._assignment = assignment
        self._listener = listener
        self._transcript = transcript
        self._client = Client(assignment, listener, transcript)
        self._began = monotonic()
        self._id = ""
        self._tokens: Cost | None = None

    def hold(self, cancel: Event) -> Turn:
        turn = asyncio.run(self._supervise(cancel))
        self._client.end_turn()
        usd = self._client.usd
        return replace(turn, cost=added(self._tokens, None if usd is None else Cost(usd)))

    async def _supervise(self, cancel: Event) -> Turn:
        pipes = Pipes(self._process, self._transcript)
        agent = acp.connect_to_agent(cast(acp.Client, self._client), pipes)
        talk = asyncio.create_task(self._talk(agent, pipes))
        try:
            while not (await asyncio.wait([talk], timeout=LOOK_EVERY_SECONDS))[0]:
                if cut := self._cut_short(cancel):
                    await self._cancel(agent, talk)
                    return cut
                pipes.end_if_dead()
            turn = talk.result()
            return (turn.ending == "fault" and self._cut_short(cancel)) or turn
        finally:
            await pipes.close()
            await asyncio.to_thread(self._part)
            await agent.close()

    async def _talk(self, agent: acp.Agent, pipes: Pipes) -> Turn:
        prompt: str | None = self._assignment.prompt
        turn = Turn("answered")  # with no prompt, it only opens a session
        try:
            me = schema.Implementation(name="waypost", version=version("waypost"))
            peer = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=me)
            if peer.protocol_version != acp.PROTOCOL_VERSION:
                spoken = f"It speaks version {peer.protocol_version} of ACP"
                return Turn(
                    "fault", f"{spoken}, and waypost speaks version {acp.PROTOCOL_VERSION}."
                )
            session = await agent.new_session(
                cwd=self._assignment.folder,
                additional_directories=[self._assignment.run_dir] if _takes_folders(peer) else None,
                mcp_servers=[],
            )
            self._id = session.session_id
            while prompt:
                self._client.begin_turn()
                self._transcript.write("prompt", f"{prompt}\n")
                self._listener.doing("thinking")
                text = schema.TextContentBlock(type="text", text=prompt)
                reply = await agent.prompt(session_id=self._id, prompt=[text])
                self._tokens = added(self._tokens, _tokens(pipes.last_result))
                turn = self._turn(reply.stop_reason)
                goes_on = turn.ending == "answered" and not self._client.is_cancelled
                prompt = self._listener.follow_up(turn) if goes_on else None
        except acp.RequestError as error:
            detail = one_line(f"{error} {error.data or ''}", 1_000)
            what = "It needs a login" if error.code in LOGIN_REQUIRED else "It reported an error"
            # This is all that opencode says when it has no provider.
            hint = " Does it have a login and a model?" * ("service failure" in detail)
            return Turn("fault", f"{what} ({error.code}): {detail}{hint}")
        except ValidationError as error:
            return Turn("fault", f"Its reply does not follow ACP: {one_line(str(error), 500)}")
        except ConnectionError:
            return Turn("fault", await asyncio.to_thread(self._last_words))
        return turn

    def _turn(self, stop_reason: str) -> Turn:
        answer, refusals = self._client.end_turn()
        if stop_reason == "end_turn":
            return Turn("answered", answer, refusals)
        if stop_reason in _STOPS:
            return Turn("failed", f"{_STOPS[stop_reason]} {one_line(answer, 500)}".strip())
        if refusals:  # with no way to reject just once, a refusal reads to it as a cancellation
            last = refusals[-1]
            return Turn("failed", f"It stopped when it was refused: {last.what} ({last.why}).")
        return Turn("fault", f"It ended its turn as '{stop_reason}'.")

    def _cut_short(self, cancel: Event) -> Turn | None:
        taken = monotonic() - self._began
        if cancel.is_set() or taken > self._assignment.seconds:
            return Turn("cancelled" if cancel.is_set() else "timed_out")
        if not self._id and taken > START_SECONDS:
            return Turn("fault", f"It opened no session within {START_SECONDS} seconds.")
        return None

    async def _cancel(self, agent: acp.Agent, talk: asyncio.Task[Turn]) -> None:
        """Cancel the session, giving the agent a moment to end its commands and report its cost."""
        self._client.is_cancelled = True
        with suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(PARTING_SECONDS):
                if self._id:
                    await agent.cancel(session_id=self._id)
                    await asyncio.wait([talk])
        talk.cancel()

    def _part(self) -> None:
        """Wait for the agent to exit, or kill it, which frees any thread still writing to it."""
        try:
            self._process.wait(PARTING_SECONDS)
        except TimeoutExpired:
            self._process.kill()

    def _last_words(self) -> str:
        self._part()
        self._stderr.ends_within(PARTING_SECONDS)
        said = self._stderr.output().text.strip()
        return f"It exited with {self._process.wait()} before it had answered. {said}".strip()


def _takes_folders(peer: schema.InitializeResponse) -> bool:
    session = peer.agent_capabilities and peer.agent_capabilities.session_capabilities
    return bool(session and session.additional_directories is not None)


def _tokens(reply: object) -> Cost | None:
    """Read the token counts of a reply. Each of them is optional."""
    usage = reply.get("usage") if isinstance(reply, dict) else None
    counts = map(usage.get, ("inputTokens", "outputTokens")) if isinstance(usage, dict) else ()
    known = [count if isinstance(count, int) else None for count in counts]
    return Cost(None, *known) if any(count is not None for count in known) else None
