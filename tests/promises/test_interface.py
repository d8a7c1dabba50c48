import re

import pytest

from tests.promises.interface import current, promised


@pytest.fixture
def snapshot():
    return promised()


def test_nothing_promised_is_gone_and_everything_public_is_promised(snapshot):
    now = current()
    gone = [f"{part}: {line}" for part in snapshot for line in snapshot[part] - now[part]]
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
