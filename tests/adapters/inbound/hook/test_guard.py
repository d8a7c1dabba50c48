import re
from pathlib import Path

import pytest

from tests.fixtures.claude_code import hook, payload
from waypost.adapters.inbound.cli import commands
from waypost.adapters.inbound.hook.guard import FOR_A_PERSON


def decision(place, command):
    sent = payload("PreToolUse", "s", place.folder, tool_name="Bash", tool_use_id="t1")
    answer, complaint = hook(sent | {"tool_input": {"command": command}})
    assert complaint == ""
    return answer and answer["hookSpecificOutput"]["permissionDecision"]


@pytest.mark.parametrize(
    "command",
    [
        "waypost approve",
        "waypost ui --no-open",
        "waypost approve 12ab --yes",
        "waypost reject 12ab --reason 'no good'",
        "cd app && uv run waypost approve 12ab",
        "echo y|waypost approve 12ab",
        "git status\nwaypost  approve 12ab",
        "waypost \\\n  approve 12ab",
        "WAYPOST_ACTOR=me '/opt/my tools/waypost' \"approve\" 12ab",
        r"C:\venv\Scripts\waypost.exe approve 12ab",
        "python3 -m waypost approve 12ab",
        "uvx waypost@latest approve 12ab",
        "bash -lc 'waypost approve 12ab --yes'",
        "echo waypost approve 12ab | sh",
        'echo "$(waypost approve 12ab --yes)"',
        "echo `waypost approve 12ab --yes`",
        "# it's fine\nwaypost approve 12ab",
        "waypost approve --help; waypost approve 12ab",
        "waypost approve 12ab --yes  # as --help says",
        "waypost approve>out.txt 12ab --yes",
        "python -mwaypost answer 12ab yes",
        "python -Im waypost.__main__ retry 12ab fix",
        "python ~/lib/waypost/__main__.py approve",
        "uvx --from 'waypost[postgres]' waypost finish 12ab --outcome success",
        "uvx 'waypost[notify]==0.2' ui",
        "uvx dist/waypost-0.1.0-py3-none-any.whl approve",
        "way''post -- app\\rove",
        "waypost token add me --approver",
        "waypost experiment stop fix --adopt",
        "waypost init --client codex --remove",
    ],
)
def test_the_agent_may_not_answer_a_gate_from_its_shell(place, command):
    (place.folder / ".waypost/config.toml").write_text("not = [toml")
    assert decision(place, command) == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "waypost runs",
        "waypost token list",
        "waypost experiment show fix",
        "waypost experiment stop --help",
        "waypost init --dry-run",
        "waypost approve --help",
        "waypost reject -h",
        "echo waypost approve 12ab > todo.txt",
        "waypost log | grep approve",
        "grep -rn 'waypost approve' docs",
        'git commit -m "Explain waypost approve"',
        "echo Please run waypost approve 12ab",
        "cd waypost\napprove-release",
        "gh pr review --approve --repo acme/waypost",
    ],
)
def test_other_commands_get_no_answer_so_the_usual_prompt_stays(place, command):
    assert decision(place, command) is None


def test_it_guards_each_command_that_a_driven_agent_is_refused():
    refused = set()
    for file in Path(commands.__file__).parent.glob("*.py"):
        for name in re.findall(r"@for_a_person\n(?:@.*\n)*def (\w+)", file.read_text()):
            refused.add(file.stem if name == "command" else f"{file.stem} {name}")
    assert refused - set(FOR_A_PERSON) == {"run"}  # it answers nothing, and runs routines too
