import re

import pytest

from tests.promises.interface import current, promised


@pytest.fixture
def snapshot():
    return promised()


def is_relaxed(line, now):
    """Whether a line only demanded an argument that may now be left out."""
    tool, _, wanted = line.partition(" requires ")
    if wanted:
        [still] = [each for each in now if each.startswith(f"{tool} requires ")] or [None]
        return still and set(re.findall("'(.+?)'", still)) <= set(re.findall("'(.+?)'", wanted))
    if line.endswith(" required)"):
        return any(each.startswith(line.removesuffix("required)") + "= ") for each in now)
    return line.endswith(" required") and line.removesuffix(" required") in now


def test_an_argument_may_become_optional_but_not_go_or_become_required():
    assert is_relaxed("f(1: a required)", {"f(1: a = None)"})
    assert not is_relaxed("f(1: a required)", {"f(2: a = None)"})
    assert is_relaxed("t requires ['a']", {"t requires []"})
    assert not is_relaxed("t requires ['a']", {"t requires ['a', 'b']"})
    assert not is_relaxed("waypost x --y VALUE required", {"waypost x"})


def test_nothing_promised_is_gone_and_everything_public_is_promised(snapshot):
    now = current()
    missing = [(part, line) for part in snapshot for line in snapshot[part] - now[part]]
    gone = [f"{part}: {line}" for part, line in missing if not is_relaxed(line, now[part])]
    assert not gone, "\n".join(
        ["Programs and stores that rely on these would break:", *sorted(gone)]
    )
    new = [f"{part}: {line}" for part in now for line in now[part] - snapshot.get(part, set())]
    assert not new, "\n".join(["Run `python -m tests.promises.interface` to add:", *sorted(new)])


def test_the_snapshot_has_the_keys_of_every_command_that_prints_json(snapshot):
    commands = {line for line in snapshot["commands"] if line.endswith(" --json")}
    assert commands == {re.match(".* --json", line)[0] for line in snapshot["json documents"]}


def test_the_snapshot_has_the_keys_of_every_tools_reply(snapshot):
    tools = {line.split()[0] for line in snapshot["tools"] if " requires " in line}
    answered = {line.partition("()")[0] for line in snapshot["tool replies"] if "()." in line}
    assert tools == answered
