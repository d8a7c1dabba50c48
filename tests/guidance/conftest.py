import pytest

from tests.guidance.rig import REPAIR


@pytest.fixture
def app(place):
    place.define("repair.json", REPAIR)
    return place.open()
