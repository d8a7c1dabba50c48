"""Running `waypost init` here, and reading what it wrote."""

import tomllib
from pathlib import Path

from click.testing import CliRunner

import waypost
from waypost.adapters.inbound.cli.root import waypost as cli
from waypost.adapters.outbound.agents import jsonc
from waypost.adapters.outbound.agents.clients import CLIENTS

BOOK = "steps: [{id: look, prompt: Look.}]"
EVERYTHING = [*(f"--client={name}" for name in CLIENTS), "--hooks", "--instructions"]


def init(*arguments, code=0):
    done = CliRunner().invoke(cli, ["init", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(name):
    text = Path(name).read_text("utf-8")
    return tomllib.loads(text) if name.endswith(".toml") else jsonc.loads(text)


def entry(name):
    return read(CLIENTS[name].file)[CLIENTS[name].key]["waypost"]


def snapshot(folder):
    return {p: p.is_file() and (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*")}


def definitions():
    with waypost.open() as app:
        survey = app.workspace.library.survey()
    assert not [problem for problem in survey.problems if problem.severity == "error"]
    return {name: found.definition.kind for name, found in survey.found.items()}
