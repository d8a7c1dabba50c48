import pytest


@pytest.fixture
def out(place):
    return place.folder / "out"
