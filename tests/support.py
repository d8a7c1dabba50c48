"""A project to test in, reached as users reach it: by the API, the command line or MCP."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from textwrap import dedent

import pytest

import waypost

ROOT = Path(__file__).parent.parent
WAYPOST = str(Path(sys.executable).with_name("waypost"))


def shared(path):
    """A file or folder of others' samples, which are not part of this repository."""
    found = Path(os.environ.get("WAYPOST_CORPUS", ROOT.parent / "shared")).resolve() / path
    if not found.exists():
        pytest.skip(f"needs {path} from the sample corpus; set WAYPOST_CORPUS to its folder")
    return found


class Place(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)
        self.definitions = self.folder / ".waypost" / "definitions"
        self.definitions.mkdir(parents=True, exist_ok=True)
        self.store = self.folder / ".waypost" / "events.db"

    def define(self, name, content):
        """Write a file among the definitions. Anything but text is written as JSON."""
        path = self.definitions / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            dedent(content) if isinstance(content, str) else json.dumps(content), "utf-8"
        )
        return path

    def open(self, **settings):
        """The Python API. Each call stands for another process."""
        return self.enter_context(waypost.open(self.folder, **settings))

    def cli(self, *arguments, code=0, **options):
        done = subprocess.run(
            [WAYPOST, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, code=0):
        return json.loads(self.cli(*arguments, "--json", code=code).stdout)

    def events(self, run_id=None):
        """The events in the store, of one run or of all."""
        with waypost.open(self.folder) as app:
            return [r.event for r in app.workspace.records() if run_id in (None, r.run_id)]

    @asynccontextmanager
    async def serve(self, *arguments, **options):
        """The SDK's client against a spawned `waypost serve`."""
        from mcp import Client, StdioServerParameters

        server = StdioServerParameters(
            command=WAYPOST, args=["serve", *map(str, arguments)], cwd=self.folder
        )
        async with Client(server, **options) as client:
            yield Agent(client)


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, **arguments):
        return await self._call(tool, arguments, refused=False)

    async def refused(self, tool, /, **arguments):
        reply = await self._call(tool, arguments, refused=True)
        assert reply["status"] == "error"
        return reply

    async def tools(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def _call(self, tool, arguments, refused):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error == refused, result.content[0].text
        assert len(result.content[0].text) < 20_000
        return result.structured_content


def of_type(events, *names):
    return [event for event in events if type(event).__name__ in names]
