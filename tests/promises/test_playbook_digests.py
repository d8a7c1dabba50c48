"""A playbook that the release read is parsed to the same bytes now, and so means the same."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

from tests.fixtures.project import shared
from tests.promises.recordings.frozen import RELEASES, Frozen
from tests.promises.released import FIRST

READ = """
import json, waypost
with waypost.open(".") as app:
    found = app.workspace.library.survey().found
print(json.dumps({name: [f.definition.digest, f.definition.body.decode()]
                  for name, f in found.items() if f.definition.kind == "playbook"}))
"""
OTHER_SENSES = {
    "when": ["after the standup", "daily", "${{ github.ref == 'main' }}", 9, ["monday"]],
    "until": ["the tests pass", "Friday"],
    "for_each": ["every open ticket", "file"],
    "timeout": [30, "soon"],
    "run": ["pytest -q", True],
    "ask": ["Is it done?"],
    "uses": ["actions/checkout@v4", ["git"]],
    "with": [{"depth": 1}, "care"],
    "steps": [["read", "write"]],
    "value": ["high", 3],
    "wait": ["10m", True],
    "finish": ["success"],
    "needs": ["a quiet room", ["the staging password"]],
    "returns": ["a summary", ["report"], {"summary": "what changed"}],
    "env": ["staging", {"CI": "1"}],
    "agent": ["a senior reviewer"],
    "parallel": [True, "if possible"],
    "options": [["a", "b"]],
    "max": [5],
    "as": ["a reviewer"],
    "reason": ["Compliance"],
    "shell": ["bash"],
}
"""Keys that the release ignored, with values that plainly are not the language's."""
OTHER_INPUTS = [["a"], "the ticket", {"ticket": "Its number"}, {"ticket": {"required": True}}]
TEXTS = [
    "Fill in {{ name }} and {{user.email}}.",
    "Keep ${{ secrets.KEY }} and ${{ steps.build.outputs.url }}.",
    "In the template, write {{ inputs.title }}, {{ vars.region }} and {{ item.name }}.",
    "{% for item in items %}{{ loop.index }}{% endfor %} {# note #}",
    "docker inspect -f '{{ .Id }}' {{{ raw }}} {{ }} {{ unclosed",
    "style={{ color: 'red' }} and {{ '{{' }}",
    "Show {{ run.name }} and {{ steps | length }}.",
]


def assert_read_alike(released, place, at_least):
    before, after = (
        json.loads(subprocess.check_output([*python, "-c", READ], cwd=place.folder, env=env))
        for python, env in ((released.python, released.env), ([sys.executable], None))
    )
    assert len(before) >= at_least
    for name, parsed in before.items():
        assert after.get(name) == parsed, name


def test_the_released_starters_and_the_frozen_scenarios_playbooks(released, place):
    shutil.copytree(released.folder / "waypost/adapters/starters", place.definitions / "starters")
    for scenario in Frozen(RELEASES / FIRST).scenarios():
        if scenario["name"].startswith(("playbook-", "check-")):
            for name, content in scenario["files"].items():
                place.define(Path(name).name, content)
    assert_read_alike(released, place, at_least=80)


def test_other_peoples_playbooks(released, place):
    shutil.copytree(shared("corpus/playbooks"), place.definitions / "corpus")
    assert_read_alike(released, place, at_least=9)


def test_playbooks_that_hold_the_languages_keys_and_braces_in_a_sense_of_their_own(released, place):
    chance = random.Random(0)
    pairs = [(key, value) for key, values in OTHER_SENSES.items() for value in values]
    extras = [dict([pair]) for pair in pairs] + [dict(chance.sample(pairs, 4)) for _ in range(150)]
    for n, extra in enumerate(extras):
        steps = [
            {"id": "stop", "prompt": chance.choice(TEXTS), **extra},
            {"id": "b[1]", "prompt": chance.choice(TEXTS), "on_failure": "stop"},
            {"id": "c", "prompt": "Check.", "verify": {"files": ["{{ name }}.md", "[a]?.txt"]}},
        ]
        book = chance.choice([{"steps": steps}, {"phases": [{"phase": "p", "steps": steps}]}])
        inputs = {"inputs": chance.choice(OTHER_INPUTS)} if n % 3 == 0 else {}
        place.define(f"book-{n}.json", book | inputs)
    assert_read_alike(released, place, at_least=len(extras))
