"""Reaching the server from a client's entry, as that client would, and listing its tools."""

import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO, cast

import anyio
import httpx2
import mcp
import msgspec
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from msgspec import Struct, field

from waypost.adapters.outbound.agents.clients import CLIENTS, Client
from waypost.adapters.outbound.agents.entries import args_of, program_of

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Unreachable(Exception):
    """Why the client would have no waypost tools."""


class Entry(Struct):
    """The keys that any client reads from an entry."""

    type: str = ""
    enabled: bool = True
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    env_vars: list[str] = []
    cwd: str = ""
    url: str = ""
    http_url: str = field(default="", name="httpUrl")
    headers: dict[str, str] = {}
    http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    startup_timeout_sec: float | None = None


def expanded(written: dict[str, Any], client: Client, project: Path) -> Entry:
    """Expand an entry's variables as the client would. Unknown ones are left as text."""
    known = {} if client is CLIENTS["codex"] else dict(os.environ)
    known.pop("CLAUDE_PROJECT_DIR", None)
    if client.root:
        known |= {"workspaceFolder": str(project), "userHome": str(Path.home())}

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [fill(item) for item in value]
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda m: known.get(m[1], m[0] if m[2] is None else m[2]), value)

    if not client.takes_args:
        line = {"command": program_of(written), "args": args_of(written)}
        written = written | line | {"env": written.get("environment", {})}
    try:
        entry = msgspec.convert(fill(written), Entry)
    except msgspec.ValidationError as error:
        raise Unreachable(f"The entry is malformed: {error}.") from error
    if not entry.enabled:
        raise Unreachable("The entry is switched off by `enabled`.")
    entry.url = entry.url or entry.http_url
    if not entry.url and not entry.command:
        raise Unreachable("The entry has neither `command` nor `url`.")
    if entry.url and not entry.type and client is CLIENTS["claude"]:
        raise Unreachable('Claude Code skips an entry that has `url` but no "type": "http".')
    return entry


def tools_of(entry: Entry, client: Client, project: Path) -> list[str]:
    seconds = entry.startup_timeout_sec or client.startup_seconds
    noise: list[Exception] = []

    async def overhear(message: object) -> None:
        if isinstance(message, Exception):
            noise.append(message)

    async def ask(errors: TextIO) -> list[str]:
        with anyio.fail_after(seconds):
            transport = _remote(entry) if entry.url else _local(entry, client, project, errors)
            async with mcp.Client(transport, mode="legacy", message_handler=overhear) as session:
                return [tool.name for tool in (await session.list_tools()).tools]

    logging.getLogger("mcp").addHandler(logging.NullHandler())  # it would print tracebacks
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            # on Windows, the temporary file is a wrapper around a file
            tools = anyio.run(ask, cast(TextIO, errors))
        except (OSError, ValueError, MCPError, httpx2.HTTPError, ExceptionGroup) as error:
            errors.seek(0)
            said = " ".join(errors.read().splitlines()[-3:])[-600:]
            raise Unreachable(_why(error, seconds) + (said and f" It said: {said}")) from error
    if noise:
        raise Unreachable("Its command prints something other than the protocol on stdout.")
    return tools


def _local(entry: Entry, client: Client, project: Path, errors: TextIO) -> Any:
    if not client.inherits_variables:
        forwarded = {name: os.environ[name] for name in entry.env_vars if name in os.environ}
        inherited = get_default_environment() | forwarded
    else:
        inherited = {k: v for k, v in os.environ.items() if k != "CLAUDE_PROJECT_DIR"}
    if client is CLIENTS["claude"]:
        inherited["CLAUDE_PROJECT_DIR"] = str(project)
    folder = Path.home() if client is CLIENTS["cursor"] else project / entry.cwd
    server = mcp.StdioServerParameters(
        command=entry.command, args=entry.args, env=inherited | entry.env, cwd=folder
    )
    return stdio_client(server, errors)


@asynccontextmanager
async def _remote(entry: Entry) -> AsyncIterator[Any]:
    headers = entry.headers | entry.http_headers
    if token := os.environ.get(entry.bearer_token_env_var):
        headers["Authorization"] = f"Bearer {token}"
    async with (
        httpx2.AsyncClient(headers=headers) as http,
        streamable_http_client(entry.url, http_client=http) as streams,
    ):
        yield streams


def _why(error: BaseException, seconds: float) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"The server did not answer in the {seconds:g} seconds that this client waits."
    if isinstance(error, OSError):
        return f"The server cannot be started: {error.strerror}: {error.filename}."
    return f"The server did not answer: {str(error).rstrip('.')}."
