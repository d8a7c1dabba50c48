"""The manual's examples run as they are written."""

import shutil
import subprocess
import sys

import pytest

from tests.fixtures.manual import blocks
from tests.fixtures.playbooks import Walk, define
from tests.fixtures.project import ROOT


@pytest.mark.parametrize(
    ("page", "language", "saved_as"),
    [
        ("README.md", "yaml", "bugfix.yml"),
        ("docs/phases.md", "yaml", "release.yml"),
        ("docs/tickets.md", "yaml", "release.yml"),
        ("docs/steps.md", "yaml", "review.yml"),
        ("docs/safeguards.md", "yaml", "fix.yml"),
        ("docs/bots.md", "json", "essay_bot/bot_config.json"),
        ("docs/dialogue-reference.md", "yaml", "greeter.yml"),
        ("docs/python.md", None, None),
    ],
)
def test_a_pages_definition_is_clean_and_its_program_runs(place, page, language, saved_as):
    if saved_as:
        place.define(saved_as, blocks(page, language)[0])
    else:
        shutil.copy(ROOT / "adapters/starters/definitions/fix-a-bug.yml", place.definitions)
    survey = place.open().workspace.library.survey()
    assert (len(survey.found), survey.problems) == (1, [])
    for program in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", program], cwd=place.folder, check=True)


def test_the_manuals_projection_follows_a_live_store_and_resumes_where_it_stopped(place):
    (program,) = blocks("docs/projections.md", "python")
    assert len(program.splitlines()) < 30
    define(place, "a", "b")
    app = place.open()

    def fail(position):
        walk = Walk(app)
        walk.through(*range(position + 1))
        walk.to(position + 1, result="failed")

    for expected in (
        ["[('a', 1)]", "[('a', 1), ('b', 1)]"],
        ["[('a', 2), ('b', 1)]", "[('a', 2), ('b', 2)]"],
    ):
        fail(0)
        command = [sys.executable, "-c", program]
        with subprocess.Popen(command, cwd=place.folder, stdout=subprocess.PIPE, text=True) as live:
            try:
                caught_up = live.stdout.readline().strip()
                fail(1)
                assert [caught_up, live.stdout.readline().strip()] == expected
            finally:
                live.kill()
