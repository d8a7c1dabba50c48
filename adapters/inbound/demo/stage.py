"""The demo's project, and the means to act in it as an agent or as a person."""

import json
import os
import shlex
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from waypost.adapters.bootstrap import App, open_app
from waypost.adapters.inbound.cli.output import say
from waypost.adapters.inbound.cli.root import waypost
from waypost.adapters.settings import Settings
from waypost.domain.core.errors import Refused

_SERVE_AND_TELL_PID = (
    "import os, pathlib; from waypost.adapters.cli import main; "
    "pathlib.Path('.waypost/demo.pid').write_text(str(os.getpid())); main()"
)


class Stage:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.definitions = project / ".waypost" / "definitions"
        self.definitions.mkdir(parents=True)
        self.serving = ["--allow-verify"]
        # Named explicitly, so that no WAYPOST_ variable can point the demo at a real store.
        store = self.definitions.with_name("events.db")
        self._flags = [
            f"--project={project}",
            f"--store={store}",
            f"--definitions={self.definitions}",
        ]

    def add_starter(self, path: str) -> Path:
        copy = self.definitions / Path(path).name
        copy.write_bytes((files("waypost.adapters.starters") / path).read_bytes())
        return copy

    def add_starter_with_tests(self, path: str) -> None:
        """Add a starter, with a test command that needs only Python itself."""
        playbook, command = self.add_starter(path), json.dumps(f'"{sys.executable}" -B -m unittest')
        playbook.write_text(playbook.read_text("utf-8").replace("pytest -q", command), "utf-8")

    @asynccontextmanager
    async def server(self) -> AsyncIterator["Agent"]:
        arguments = [
            "-c",
            _SERVE_AND_TELL_PID,
            "serve",
            "--actor=agent",
            *self._flags,
            *self.serving,
        ]
        server = StdioServerParameters(command=sys.executable, args=arguments, cwd=self.project)
        async with Client(server) as client:
            yield Agent(self, client)

    def app(self, actor: str = "ci") -> App:
        """The project as its CI or a person would open it."""
        store = str(self.definitions.with_name("events.db"))
        settings = Settings(
            str(self.project), store, (str(self.definitions),), actor, allow_verify=True
        )
        return open_app(settings, "api")

    def run(self, *arguments: str) -> None:
        """Show a command and run it, as the person would."""
        say(f"$ waypost {shlex.join(arguments)}", "cyan")
        waypost.main([*arguments, *self._flags], standalone_mode=False)
        say()


class Agent:
    def __init__(self, stage: Stage, client: Client) -> None:
        self.stage = stage
        self._client = client

    async def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        result = await self._client.call_tool(tool, arguments)
        reply: dict[str, Any] = result.structured_content
        if result.is_error:
            raise Refused(reply["error"], f"The demo's call of {tool} failed: {reply['message']}")
        return reply

    async def close(self, ticket: str, **arguments: object) -> dict[str, Any]:
        """Close a step, and wait for any check of it."""
        reply = await self.call("get_next_step", ticket=ticket, **arguments)
        while reply.get("waiting_for") == "verification":
            reply = await self.call("get_next_step", ticket=reply["ticket"])
        return reply

    def kill_server(self) -> None:
        told = self.stage.project / ".waypost" / "demo.pid"
        pid = int(told.read_text())
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        say(f"  kill -9 {pid}", "red")


def act(title: str) -> None:
    say(f"\n== {title}", "bold")


def line(who: str, text: str) -> None:
    say(f"  {who:8} {text}", {"waypost": "green", "agent": None}.get(who, "cyan"))
