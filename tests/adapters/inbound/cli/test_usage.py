import os
import pkgutil
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from waypost.adapters.inbound.cli import commands
from waypost.adapters.inbound.cli.groups import COMMANDS, GROUPS
from waypost.adapters.inbound.cli.root import waypost


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("docter", "Did you mean 'doctor'?"),
        ("xyz", "No such command 'xyz'.\n"),
        ("--project . runs", "Flags go after the command"),
    ],
)
def test_wrong_use_says_what_would_work(line, advice):
    done = CliRunner().invoke(waypost, line)
    assert done.exit_code == 2 and advice in done.output


def test_help_lists_every_command_once_under_its_task_with_one_whole_line():
    sections = CliRunner().invoke(waypost, "--help", terminal_width=78).output.split("\n\n")
    titles, lines = [], []
    for section in sections[-len(GROUPS) :]:
        title, *rest = section.splitlines()
        titles.append(title.removesuffix(":"))
        lines += rest
    assert titles == list(GROUPS)
    assert all(re.fullmatch(r"  [a-z-]+ +[A-Z].*[^.]\.", line) for line in lines), lines
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    assert sorted(line.split()[0] for line in lines) == sorted(
        name.rstrip("_").replace("_", "-") for name in modules
    )


def test_completing_a_command_loads_them_all_and_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "waypost"]
    asked = {"_WAYPOST_COMPLETE": "bash_complete", "COMP_WORDS": "waypost ", "COMP_CWORD": "1"}
    done = subprocess.run(line, env=os.environ | asked, capture_output=True, text=True, check=True)
    imported = {each.rpartition("|")[2].strip() for each in done.stderr.splitlines()}
    assert "click" in imported and len(done.stdout.splitlines()) == len(COMMANDS)
    assert not imported & {"eventsourcing", "jinja2", "lark", "mcp", "pyarrow", "pydantic", "rich"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("doc", "plain,doctor"), ("init --client ge", "plain,gemini"), ("runs --store ev", "file,ev")],
)
def test_the_shell_completes_commands_choices_and_paths(typed, offered):
    asked = {
        "_WAYPOST_COMPLETE": "bash_complete",
        "COMP_WORDS": f"waypost {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert CliRunner().invoke(waypost, env=asked).output.strip() == offered
