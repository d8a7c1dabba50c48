import subprocess
import sys

import pytest
from click.testing import CliRunner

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


def test_the_list_of_commands_cuts_no_line_short():
    assert "...\n" not in CliRunner().invoke(waypost, "--help").output.partition("Commands:")[2]


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "waypost", "--help"]
    report = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {each.rpartition("|")[2].strip() for each in report.splitlines()}
    assert "click" in imported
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
