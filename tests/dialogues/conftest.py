import pytest

from tests.dialogues.rig import TILL, Talk
from tests.postgres import postgres

__all__ = ["postgres"]


@pytest.fixture
def bare(place):
    """A conversation with the till, in which the caller carries out the actions."""
    place.define("till.yml", TILL)
    return Talk(place.open())


@pytest.fixture
def talk(bare):
    return bare.with_handlers()
