import pytest

from tests.fixtures.claude_code import hook, payload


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
