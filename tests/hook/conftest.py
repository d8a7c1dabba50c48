import pytest

from tests.claude_code import Session

FIX = """
    name: Fix
    steps:
      - {id: reproduce, prompt: Reproduce it.}
      - {id: mend, prompt: Mend it., verify: {files: [.waypost]}}
      - {id: review, prompt: Show it., approval: required}
      - {id: tidy, prompt: Tidy up., required: false}
"""


@pytest.fixture
def app(place):
    place.define("fix.yml", FIX)
    return place.open()


@pytest.fixture
def ann(place):
    return Session(place, "ann")


@pytest.fixture
def bob(place):
    return Session(place, "bob")
