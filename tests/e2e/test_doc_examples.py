"""The manual's examples run as they are written."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.fixtures.project import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    ("page", "language", "saved_as"),
    [
        ("docs/playbooks.md", "yaml", "release.yml"),
        ("docs/safeguards.md", "yaml", "fix.yml"),
        ("docs/bots.md", "json", "essay_bot/bot_config.json"),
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
