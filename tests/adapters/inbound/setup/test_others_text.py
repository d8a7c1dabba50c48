"""What `init` did not write stays as its owner wrote it."""

from pathlib import Path

import pytest

from tests.fixtures.init import init, read, write
from waypost.adapters.inbound.setup.draft import Draft
from waypost.domain.core.errors import InvalidInput

pytestmark = pytest.mark.usefixtures("here")
SETTINGS = ".claude/settings.json"
THEIRS = """/* lint first */
      {"matcher":"Edit", "hooks":[ {"command":"lint \\u00e9 a\\/b","timeout":1.50} ]}"""


def test_the_users_hooks_stay_as_written_when_ours_is_added_and_changed():
    write(
        SETTINGS,
        f'{{\n  "hooks": {{\n    "PostToolUse": [\n      {THEIRS} // last\n    ]\n  }}\n}}\n',
    )
    for flags in ([], ["--actor", "kim"]):
        init("--hooks", *flags)
        assert f"{THEIRS}, // last\n      {{\n" in Path(SETTINGS).read_text("utf-8")
    assert read(SETTINGS)["hooks"]["PostToolUse"][1]["hooks"][0]["command"].endswith("--actor kim")


@pytest.mark.parametrize(
    "line", ["waypost hook --actor a && beep", "waypost hook 2>>log", "TZ=UTC waypost hook"]
)
def test_a_hook_line_that_its_owner_built_on_is_left_alone(line):
    write(SETTINGS, f'{{"hooks": {{"Stop": [{{"hooks": [{{"command": "{line}"}}]}}]}}}}')
    assert "left as it is" in init("--hooks")
    assert read(SETTINGS)["hooks"]["Stop"] == [{"hooks": [{"command": line}]}]


def test_mixed_line_endings_and_a_byte_order_mark_stay():
    theirs = "\ufeff# Notes\r\none\x0c\ntwo\r\n".encode()
    write("AGENTS.md", theirs)
    write(".gitignore", theirs)
    init("--instructions", "--store", "log.db")
    for name in ("AGENTS.md", ".gitignore"):
        written = Path(name).read_bytes()
        assert written.startswith(theirs) and written != theirs
        assert written.count(b"\n") == written.count(b"\r\n") + 1


def test_an_edit_made_meanwhile_is_not_overwritten(here):
    draft = Draft(here)
    draft.add_lines("first", ["ours"])
    draft.add_lines("second", ["ours"])
    write("second", "theirs\n")
    with pytest.raises(InvalidInput, match="changed meanwhile"):
        draft.write()
    assert {path.name: path.read_text() for path in here.iterdir()} == {"second": "theirs\n"}


@pytest.mark.parametrize(
    ("client", "name", "content", "words"),
    [
        ("codex", ".codex/config.toml", 'model\xa0= "a"\n', "no-break space"),
        ("claude", ".mcp.json", "{\n\u201ca\u201d: 1}", "curly quote"),
    ],
)
def test_a_character_that_passes_for_a_plain_one_is_named(client, name, content, words):
    write(name, content)
    assert words in init("--client", client, code=1)
