import pytest

from tests.routines.rig import Bench, Game
from waypost.adapters.outbound.bridge import request as flight


@pytest.fixture(autouse=True)
def _a_busy_machine_is_not_an_absent_program(monkeypatch):
    monkeypatch.setattr(flight, "PICKUP_SECONDS", 30)


@pytest.fixture
def game(tmp_path):
    game = Game(tmp_path / "game")
    game.start()
    yield game
    game.stop()


@pytest.fixture
def bench(game, place):
    return Bench(place, game)
